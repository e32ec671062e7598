from chassisfmu.modelling import Scalar


def dahl_rate(share_used: Scalar, speed: Scalar, presliding: float) -> Scalar:
    """Return how fast the share of a dry friction that is in use changes. It builds up over the `presliding`."""
    return (speed - abs(speed) * share_used) / presliding
