"""What a problem declares about itself, for step sizes and for the audit of assumptions."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Constants:
    """A problem's constants in one geometry. Under "entropy", curvature on a simplex is relative to the
    Kullback-Leibler divergence and the norm there is ℓ1.

    The first four set step sizes. The others serve the audit: leave out what you do not know, and give
    `math.inf` where no bound exists.
    """

    sigma_x: float
    """Strong convexity of the population's F in x; 0 if it is merely convex."""
    sigma_y: float
    """Strong concavity of the population's F in y."""
    smoothness: float
    """ℓ: the most that one draw curves in x, curves in y, or couples the two."""
    gradient_bound: float
    """G: a bound on the norm of one draw's gradient, or its typical size where no bound exists."""
    lipschitz_x: float | None = None
    """L_x: one draw's Lipschitz constant in x."""
    lipschitz_y: float | None = None
    """L_y: one draw's Lipschitz constant in y."""
    coupling: float | None = None
    """L_xy: how fast one draw's gradient in x changes with y."""
    mean_coupling: float | None = None
    """L_xy of the population, where that is smaller."""
    draw_sigma_x: float | None = None
    """One draw's strong convexity, where it is below `sigma_x`."""
    draw_sigma_y: float | None = None
    """One draw's strong concavity, where it is below `sigma_y`."""

    @property
    def sigma(self) -> float:
        """σ = min(σ_x, σ_y)."""
        return min(self.sigma_x, self.sigma_y)

    @property
    def _draw_sigmas(self) -> tuple[float, float]:
        return (
            self.sigma_x if self.draw_sigma_x is None else self.draw_sigma_x,
            self.sigma_y if self.draw_sigma_y is None else self.draw_sigma_y,
        )
