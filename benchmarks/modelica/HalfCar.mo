model HalfCar "The equations and outputs of chassisfmu's HalfCar"
  input Real h(start = 0), My(start = 0);
  parameter Real Lf = 0.9, Lr = 1.2, Mb = 1200, Iyy = 2100, g = 9.81;
  parameter Real kf = 28000, kr = 21000, cf = 2500, cr = 2000;
  output Real z, zdot, theta, thetadot, zddot, thetaddot, Ff, Fr, Mf, Mr;
protected
  parameter Real frontSag = Mb * g * Lr / (Lf + Lr) / (2 * kf);
  parameter Real rearSag = Mb * g * Lf / (Lf + Lr) / (2 * kr);
initial equation
  z = -(Lr * frontSag + Lf * rearSag) / (Lf + Lr);
  theta = (frontSag - rearSag) / (Lf + Lr);
  zdot = 0;
  thetadot = 0;
equation
  Ff = 2 * kf * (Lf * theta - (z + h)) + 2 * cf * (Lf * thetadot - zdot);
  Fr = -2 * kr * (Lr * theta + (z + h)) - 2 * cr * (Lr * thetadot + zdot);
  Mf = -Lf * Ff;
  Mr = Lr * Fr;
  zddot = (Ff + Fr) / Mb - g;
  thetaddot = (Mf + Mr + My) / Iyy;
  der(z) = zdot;
  der(zdot) = zddot;
  der(theta) = thetadot;
  der(thetadot) = thetaddot;
end HalfCar;
