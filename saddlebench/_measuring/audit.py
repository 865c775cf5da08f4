"""The paper's assumptions, held against a problem's declared constants."""

import math

from .._objectives.constants import Constants, draw_sigmas

HOLDS, POPULATION, FAILS, UNKNOWN = "holds", "population only", "fails", "unknown"

ASSUMPTIONS = {
    "1": "each draw is strongly convex in x and strongly concave in y",
    "2": "each draw is Lipschitz (L_x, L_y)",
    "3": "each draw's coupling is Lipschitz (L_xy)",
    "4": "the coupling is weak, L_xy ≤ min(σ_x, σ_y)",
    "C-SC": "each draw is convex in x and strongly concave in y",
}


def audit(constants: Constants) -> dict[str, str]:
    """For each assumption: holds (for every draw), population only, fails, or unknown (not declared)."""
    draw_x, draw_y = draw_sigmas(constants)
    draw_sigma, coupling = min(draw_x, draw_y), constants.coupling
    mean_coupling = coupling if constants.mean_coupling is None else constants.mean_coupling
    lipschitz = [constants.lipschitz_x, constants.lipschitz_y]
    findings = dict.fromkeys(ASSUMPTIONS, UNKNOWN)
    findings["1"] = _finding(draw_sigma > 0, constants.sigma > 0)
    findings["C-SC"] = _finding(draw_y > 0, constants.sigma_y > 0)
    if None not in lipschitz:
        findings["2"] = _finding(math.inf not in lipschitz, False)
    if coupling is not None and mean_coupling is not None:
        findings["3"] = _finding(coupling < math.inf, mean_coupling < math.inf)
        findings["4"] = _finding(coupling <= draw_sigma > 0, mean_coupling <= constants.sigma > 0)
    return findings


def _finding(for_each_draw: bool, for_the_population: bool) -> str:
    return HOLDS if for_each_draw else POPULATION if for_the_population else FAILS
