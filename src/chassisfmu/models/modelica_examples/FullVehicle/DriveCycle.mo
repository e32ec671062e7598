within ChassisFmu.Examples;
model DriveCycle "An electric rear axle drives the car through a cycle with stops. Plot car.vx and axle.energy"
  extends Modelica.Icons.Example;
  final parameter Integer wheels = size(car.WhlOmega, 1);
  CycleDriver driver(wheels = wheels) annotation(Placement(transformation(extent = {{-80, -10}, {-60, 10}})));
  ElectricAxle axle annotation(Placement(transformation(extent = {{-30, -70}, {-10, -50}})));
  ChassisFmu.FullVehicle car(use_BrkTrq = true, wheel(phi(fixed = {i < 3 or i > 4 for i in 1:wheels})))
    annotation(Placement(transformation(extent = {{10, -30}, {70, 30}})));
equation
  connect(driver.pedal, axle.pedal)
    annotation(Line(points = {{-59, -6}, {-46, -6}, {-46, -60}, {-32, -60}}, color = {0, 0, 127}));
  connect(driver.brake, car.BrkTrq) annotation(Line(points = {{-59, 6}, {8, 6}}, color = {0, 0, 127}));
  connect(axle.left, car.wheel[3]) annotation(Line(points = {{-10, -56}, {40, -56}, {40, -30}}));
  connect(axle.right, car.wheel[4]) annotation(Line(points = {{-10, -64}, {40, -64}, {40, -30}}));
  connect(car.vx, driver.speed)
    annotation(Line(points = {{71, 10}, {84, 10}, {84, 50}, {-92, 50}, {-92, 0}, {-82, 0}}, color = {0, 0, 127}));
  annotation(experiment(StopTime = 600, Interval = 0.1));
end DriveCycle;
