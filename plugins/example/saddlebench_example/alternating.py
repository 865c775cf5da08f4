import saddlebench as sb


class AlternatingGda(sb.GradientMethod):
    """Descent ascent in turns: y answers the new x, on the same draw."""

    name = "alternating-gda"

    def update(self, run: sb.Oracle, z: sb.Array, eta: float) -> tuple[sb.Array, sb.Array]:
        draw = run.draw()
        z = run.step(z, run.field(z, draw, "x"), eta, "x")
        z = run.step(z, run.field(z, draw, "y"), eta, "y")
        return z, z
