model Bicycle "The equations and outputs of chassisfmu's Bicycle"
  input Real delta(start = 0), vx(start = 20);
  parameter Real m = 1500, Iz = 2500, lf = 1.2, lr = 1.4, Cf = 40000, Cr = 42000, vx_min = 0.5;
  output Real vy(start = 0, fixed = true), r(start = 0, fixed = true), psi(start = 0, fixed = true);
  output Real X(start = 0, fixed = true), Y(start = 0, fixed = true);
  output Real beta, ay, Fyf, Fyr;
protected
  Real V = max(abs(vx), vx_min);
equation
  Fyf = Cf * (vx * delta - vy - lf * r) / V;
  Fyr = Cr * (lr * r - vy) / V;
  ay = (Fyf + Fyr) / m;
  beta = vy / V;
  der(vy) = ay - vx * r;
  der(r) = (lf * Fyf - lr * Fyr) / Iz;
  der(psi) = r;
  der(X) = vx * cos(psi) - vy * sin(psi);
  der(Y) = vx * sin(psi) + vy * cos(psi);
end Bicycle;
