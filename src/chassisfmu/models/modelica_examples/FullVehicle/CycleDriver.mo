within ChassisFmu.Examples;
block CycleDriver "Follows a made-up cycle of 600 s with five stops"
  parameter Real band(unit = "m/s") = 1 "The error in speed at which a pedal is fully down";
  parameter Integer wheels = 4;
  parameter Real brakeTorque[wheels](each unit = "N.m") = {if i <= 2 then 1300 else 700 for i in 1:wheels}
    "At full pedal";

  Modelica.Blocks.Interfaces.RealInput speed(unit = "m/s")
    annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
  Modelica.Blocks.Interfaces.RealOutput pedal(unit = "1")
    annotation(Placement(transformation(extent = {{100, -70}, {120, -50}})));
  Modelica.Blocks.Interfaces.RealOutput brake[wheels](each unit = "N.m")
    annotation(Placement(transformation(extent = {{100, 50}, {120, 70}})));

  Modelica.Blocks.Sources.TimeTable cycle(table = [
    0, 0; 5, 0; 17, 12; 45, 14; 60, 7; 72, 11; 85, 0; 100, 0; 110, 9; 130, 9; 140, 0; 160, 0; 178, 16; 215, 19;
    235, 11; 255, 17; 275, 0; 295, 0; 320, 22; 370, 25; 395, 15; 410, 0; 425, 0; 455, 27; 490, 34; 545, 33; 565, 20;
    590, 0; 600, 0]) "Time and speed" annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
protected
  Real demand(unit = "1") = (cycle.y - speed) / band - 0.05 "The offset holds the brake at a stop";
equation
  pedal = min(max(demand, -0.3), 1);
  brake = min(max(-demand, 0), 1) * brakeTorque;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, fillColor = {255, 255, 255}, fillPattern = FillPattern.Solid),
    Line(points = {{-80, -50}, {-60, 10}, {-35, 10}, {-20, -50}, {0, -50}, {25, 55}, {55, 55}, {80, -50}}),
    Text(extent = {{-150, 105}, {150, 145}}, textString = "%name", textColor = {0, 0, 255})}));
end CycleDriver;
