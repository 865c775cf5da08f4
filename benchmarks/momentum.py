"""A third party's update with state, and no compiled code of its own."""

import saddlebench as sb


class Momentum(sb.GradientMethod):
    """So little momentum that it reaches SGDA's risk."""

    name = "momentum"

    def start(self, task, z):
        return z, 0.0

    def update(self, run, state, eta):
        z, m = state
        m = 0.1 * m + 0.9 * run.field(z)
        z = run.step(z, m, eta)
        return (z, m), z
