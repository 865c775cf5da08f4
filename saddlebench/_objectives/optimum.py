"""The population's saddle point, certified, and found once."""

from dataclasses import dataclass

from .._base.errors import SolverError
from .composite import why_no_gap
from .differences import Site, Terms, by_values, flattest, probed_terms, shortfall, visit
from .objective import Objective

# A certificate fails if it exceeds rounding, and this share of F and of the gap at the domains' centre.
NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Optimum:
    site: Site
    terms: Terms
    # A bound on its duality gap.
    gap: float
    # A bound on the distance of `value` from min max F.
    error: float
    # Whether its certificate failed.
    doubtful: bool

    @property
    def value(self) -> float:
        return float(self.site.value[0])


def optimum_of(population: Objective) -> Optimum:
    # Kept under a name that no subclass can be using.
    if (optimum := vars(population).get(__name__)) is None:
        optimum = vars(population)[__name__] = _certify(population)
    return optimum


def _certify(population: Objective) -> Optimum:
    x, y = population.saddle()
    site = visit(population, x, y)
    terms = probed_terms(population, site)
    flat = flattest(population, site)
    in_x, in_y = (shortfall(population, flat, side, terms) for side in (0, 1))
    excess, rounding = float((in_x[0] + in_y[0])[0]), float((in_x[1] + in_y[1])[0])
    error = excess + rounding + float(by_values(site, site, terms)[1][0]) / 2
    doubtful = False
    if not excess <= 100 * rounding and why_no_gap(population._problem):
        centre = visit(population, population.X.centre[None], population.Y.centre[None])
        at_start = sum(float(shortfall(population, centre, side, terms)[0][0]) for side in (0, 1))
        if not excess <= NEGLIGIBLE * at_start:
            raise SolverError(
                "the problem has no saddle point, or the one given is wrong, for the gradient does not vanish there; "
                "bound its domains, add curvature, or run `saddlebench check` on it"
            )
    elif not excess <= 100 * rounding:
        at_centre = population.gap(population.X.centre[None], population.Y.centre[None])[0]
        negligible = NEGLIGIBLE * max(at_centre, abs(site.value[0]))
        # If the best responses agree with the point, the certificate alone may be at fault. It stays in the bounds.
        if (doubtful := not excess <= negligible) and not abs(gap := population.gap(x, y)[0]) <= negligible:
            raise SolverError(
                f"the problem's saddle point or best responses are wrong, for the duality gap there is {gap:.1e}; "
                "bring its data to a common scale, or run `saddlebench check` on it"
            )
    return Optimum(site, terms, excess + rounding, error, doubtful)
