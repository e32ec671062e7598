def rk4_step(rates, x, h):
    """The last call of `rates` is at the new state, so that it leaves the outputs current."""
    k1 = rates(x)
    k2 = rates(x + h / 2 * k1)
    k3 = rates(x + h / 2 * k2)
    k4 = rates(x + h * k3)
    x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    rates(x)
    return x
