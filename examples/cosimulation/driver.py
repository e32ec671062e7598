"""The source of both systems' inputs. As an FMU, it runs the same in every tool."""

from chassisfmu.modelling import Model, Output, Parameter, clip


class Driver(Model):
    """Holds the steering still and tips the throttle in."""

    start = Parameter("s", "When the pedal starts to move", default=0.5)
    duration = Parameter("s", "How long the pedal moves", default=0.05, min=1e-6)
    pedal = Parameter("1", "Where the pedal stops", default=0.6, min=0, max=1)
    steering = Parameter("rad", "Front wheel angle", default=0.03)

    throttle = Output("1", "Accelerator pedal")
    delta = Output("rad", "Front wheel angle")

    def equations(self) -> None:
        self.throttle = self.pedal * clip((self.time - self.start) / self.duration, 0, 1)
        self.delta = self.steering
