model RoadStep "The imported HalfCar meets a pitch moment at 3 s and a 10 mm drop in the road at 7 s"
  HalfCar_me_FMU car(My = if time < 3 then 0 else 100, h = if time < 7 then 0 else 0.01);
  annotation(experiment(StopTime = 10, Tolerance = 1e-8));
end RoadStep;
