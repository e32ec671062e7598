model ElectricDrive "A motor, one gear, an open differential and two compliant half-shafts; made-up values"
  input Real throttle(unit = "1", start = 0) "Accelerator pedal, from 0 to 1";
  input Real speedLeft(unit = "rad/s", start = 0), speedRight(unit = "rad/s", start = 0) "Of the wheels";
  output Real torqueLeft(unit = "N.m"), torqueRight(unit = "N.m") "On the wheels";
  output Real motorSpeed(unit = "rad/s", start = 0, fixed = true);

  parameter Real peakTorque(unit = "N.m") = 250;
  parameter Real baseSpeed(unit = "rad/s") = 150 "Above it the power is constant";
  parameter Real J(unit = "kg.m2") = 0.05 "Inertia of the rotor";
  parameter Real ratio = 9 "Motor speed per wheel speed";
  parameter Real k(unit = "N.m/rad") = 4000 "Stiffness of one half-shaft";
  parameter Real c(unit = "N.m.s/rad") = 30 "Damping of one half-shaft";
protected
  Real twist(unit = "rad", start = 0, fixed = true) "Mean twist of the half-shafts";
equation
  der(twist) = motorSpeed / ratio - (speedLeft + speedRight) / 2;
  torqueLeft = k * twist + c * der(twist);
  torqueRight = torqueLeft;
  J * der(motorSpeed) = throttle * peakTorque * baseSpeed / max(baseSpeed, motorSpeed)
    - (torqueLeft + torqueRight) / ratio;
end ElectricDrive;
