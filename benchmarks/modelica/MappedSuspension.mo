model MappedSuspension "The equations and outputs of chassisfmu's MappedSuspension, in its default layout"
  // The lookups are in C, like those of the Modelica Standard Library, which has none beyond two dimensions.
  function load
    input Real travel, rate, steer;
    input Integer axle;
    output Real force, energy, power, outside;
    external "C" look_up_load(travel, rate, steer, axle, force, energy, power, outside)
      annotation(Include = "#include \"lookup.h\"", IncludeDirectory = "modelica://MappedSuspension");
  end load;

  function geometry
    input Real travel, steer;
    input Integer axle;
    output Real camber, caster, toe, outside;
    external "C" look_up_geometry(travel, steer, axle, camber, caster, toe, outside)
      annotation(Include = "#include \"lookup.h\"", IncludeDirectory = "modelica://MappedSuspension");
  end geometry;

  connector Bus
    output Real Camber[4], Caster[4], Toe[4], Height[4], Power[4], Energy[4];
    output Real VehF[3, 4], VehM[3, 4], WhlF[3, 4], WhlP[3, 4], WhlV[3, 4], WhlAng[3, 4];
  end Bus;

  input Real StrgAng[2], WhlPz[4], WhlRe[4], WhlVz[4], WhlFx[4], WhlFy[4], WhlM[3, 4], VehP[3, 4], VehV[3, 4];
  parameter Boolean AntiSwayEnByAxl[2] = {false, false}, MirrorRight = true;
  parameter Real AntiSwayR[2] = {0.2, 0.2}, AntiSwayNtrlAng[2] = {0.5236, 0.5236};
  parameter Real AntiSwayTrsK[2] = {5729.6, 5729.6};
  parameter Real StrgHgtSlp = 0, CamberStrgSlp = 0, CasterStrgSlp = 0, ToeStrgSlp = 0;
  constant Real NominalHeight = 0;
  output Real VehF[3, 4], VehM[3, 4], WhlF[3, 4], WhlV[3, 4], WhlAng[3, 4], WhlSteer[4];
  output Boolean OutOfRange;
  Bus Info;
protected
  constant Integer axle[4] = {1, 1, 2, 2};
  parameter Real side[4] = {if MirrorRight and mod(i, 2) == 0 then -1 else 1 for i in 1:4};
  Real delta[4] = {StrgAng[1], StrgAng[2], 0, 0};
  Real d[4] = VehP[3, :] - WhlPz;
  Real force[4], bar[4], arm[4], angles[3, 4], lever[4], outside[2, 4];
equation
  for a in 1:2, j in 1:2 loop
    arm[2 * a - 2 + j] = if AntiSwayEnByAxl[a] then atan(tan(AntiSwayNtrlAng[a]) + d[2 * a - 2 + j] / AntiSwayR[a]) else 0;
    bar[2 * a - 2 + j] = if AntiSwayEnByAxl[a] then (3 - 2 * j) * AntiSwayTrsK[a] * (arm[2 * a - 1] - arm[2 * a])
      * cos(AntiSwayNtrlAng[a] - arm[2 * a - 2 + j]) / AntiSwayR[a] else 0;
  end for;
  for i in 1:4 loop
    (force[i], Info.Energy[i], Info.Power[i], outside[1, i]) =
      load(d[i] + StrgHgtSlp * abs(delta[i]), VehV[3, i] - WhlVz[i], side[i] * delta[i], axle[i]);
    (angles[1, i], angles[2, i], angles[3, i], outside[2, i]) = geometry(-d[i], side[i] * delta[i], axle[i]);
    WhlAng[:, i] = angles[:, i] + {CamberStrgSlp, CasterStrgSlp, ToeStrgSlp} * abs(delta[i]);
    WhlSteer[i] = delta[i] + side[i] * WhlAng[3, i];
    Info.Height[i] = NominalHeight - d[i];
    lever[i] = WhlRe[i] + Info.Height[i];
    WhlF[:, i] = {WhlFx[i], WhlFy[i], force[i] + bar[i]};
    VehF[:, i] = {WhlFx[i], WhlFy[i], -(force[i] + bar[i])};
    VehM[:, i] = WhlM[:, i] + {-WhlFy[i] * lever[i], WhlFx[i] * lever[i], 0};
    WhlV[:, i] = {VehV[1, i], VehV[2, i], WhlVz[i]};
    Info.WhlP[:, i] = {VehP[1, i], VehP[2, i], lever[i]};
  end for;
  OutOfRange = sum(outside) > 0.5;
  Info.Camber = WhlAng[1, :];
  Info.Caster = WhlAng[2, :];
  Info.Toe = WhlAng[3, :];
  Info.VehF = VehF;
  Info.VehM = VehM;
  Info.WhlF = WhlF;
  Info.WhlV = WhlV;
  Info.WhlAng = WhlAng;
end MappedSuspension;
