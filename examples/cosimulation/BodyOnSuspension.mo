model BodyOnSuspension "A made-up body and four wheels on the imported MappedSuspension; the left wheels meet a bump"
  // SAE axes: x forward, y right, z down. Small angles. Wheels are front left, front right, rear left, rear right.
  parameter Real Mb = 1350, Ixx = 550, Iyy = 2200 "The mass that the default tables carry at zero travel";
  parameter Real x[4] = {1.2, 1.2, -1.5, -1.5}, y[4] = {-0.78, 0.78, -0.77, 0.77};
  parameter Real wheelMass = 40, tireRate = 230e3, g = 9.81;
  parameter Real staticLoad[4] = (Mb * {-x[3], -x[3], x[1], x[1]} / (2 * (x[1] - x[3])) .+ wheelMass) * g;
  parameter Real speed = 8, bumpStart = 3, bumpLength = 1.5, bumpHeight = 0.05;

  // omc turns the FMU's VehP[3,1] into VehP_3_1_. Every input needs a value.
  MappedSuspension_me_FMU suspension(
    AntiSwayEnByAxl_1_ = 1, AntiSwayTrsK_1_ = 600,
    WhlPz_1_ = wheel[1], WhlPz_2_ = wheel[2], WhlPz_3_ = wheel[3], WhlPz_4_ = wheel[4],
    WhlVz_1_ = wheelRate[1], WhlVz_2_ = wheelRate[2], WhlVz_3_ = wheelRate[3], WhlVz_4_ = wheelRate[4],
    VehP_3_1_ = corner[1], VehP_3_2_ = corner[2], VehP_3_3_ = corner[3], VehP_3_4_ = corner[4],
    VehV_3_1_ = cornerRate[1], VehV_3_2_ = cornerRate[2], VehV_3_3_ = cornerRate[3], VehV_3_4_ = cornerRate[4],
    StrgAng_1_ = 0, StrgAng_2_ = 0,
    WhlRe_1_ = 0.31, WhlRe_2_ = 0.31, WhlRe_3_ = 0.31, WhlRe_4_ = 0.31,
    WhlFx_1_ = 0, WhlFx_2_ = 0, WhlFx_3_ = 0, WhlFx_4_ = 0,
    WhlFy_1_ = 0, WhlFy_2_ = 0, WhlFy_3_ = 0, WhlFy_4_ = 0,
    WhlM_1_1_ = 0, WhlM_1_2_ = 0, WhlM_1_3_ = 0, WhlM_1_4_ = 0,
    WhlM_2_1_ = 0, WhlM_2_2_ = 0, WhlM_2_3_ = 0, WhlM_2_4_ = 0,
    WhlM_3_1_ = 0, WhlM_3_2_ = 0, WhlM_3_3_ = 0, WhlM_3_4_ = 0,
    VehP_1_1_ = 0, VehP_1_2_ = 0, VehP_1_3_ = 0, VehP_1_4_ = 0,
    VehP_2_1_ = 0, VehP_2_2_ = 0, VehP_2_3_ = 0, VehP_2_4_ = 0,
    VehV_1_1_ = 0, VehV_1_2_ = 0, VehV_1_3_ = 0, VehV_1_4_ = 0,
    VehV_2_1_ = 0, VehV_2_2_ = 0, VehV_2_3_ = 0, VehV_2_4_ = 0);
  Real onBody[4] = {suspension.VehF_3_1_, suspension.VehF_3_2_, suspension.VehF_3_3_, suspension.VehF_3_4_};
  Real onWheel[4] = {suspension.WhlF_3_1_, suspension.WhlF_3_2_, suspension.WhlF_3_3_, suspension.WhlF_3_4_};

  Real heave, roll, pitch, heaveRate, rollRate, pitchRate, wheel[4], wheelRate[4];
  Real corner[4] = heave .+ roll * y - pitch * x;
  Real cornerRate[4] = heaveRate .+ rollRate * y - pitchRate * x;
  Real along[4] = (speed * time - x[1] - bumpStart .+ x) / bumpLength "From 0 to 1 over the bump";
  Real road[4] "Height; positive is up";
  Real tireLoad[4];
initial equation
  {heave, roll, pitch, heaveRate, rollRate, pitchRate} = zeros(6);
  wheel = zeros(4);
  wheelRate = zeros(4);
equation
  for i in 1:4 loop
    road[i] = if y[i] < 0 and along[i] > 0 and along[i] < 1 then bumpHeight * sin(acos(-1) * along[i]) ^ 2 else 0;
    tireLoad[i] = max(staticLoad[i] + tireRate * (wheel[i] + road[i]), 0);
  end for;
  der(wheel) = wheelRate;
  wheelMass * der(wheelRate) = wheelMass * g .+ onWheel - tireLoad;
  {der(heave), der(roll), der(pitch)} = {heaveRate, rollRate, pitchRate};
  Mb * der(heaveRate) = Mb * g + sum(onBody);
  Ixx * der(rollRate) = y * onBody;
  Iyy * der(pitchRate) = -x * onBody;
end BodyOnSuspension;
