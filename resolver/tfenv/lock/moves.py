"""Letting needs give way in a conflict: inferred ones first, then the fewest pins, least far."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence

from packaging.specifiers import SpecifierSet
from packaging.tags import Tag

from tfenv.base.requirements import UNUSED, Dependency, from_index, package_name, unpinned
from tfenv.engines.listings import Listings
from tfenv.request.spec import Spec

# Gives None where the needs solve with the further constraints, and else the names in the conflict.
Trial = Callable[[Sequence[Dependency], Sequence[str]], Collection[str] | None]
_MOST_COMPARED = 6
_NEARBY_STEPS = (1, 2)


class Mover:
    """``needs`` and ``constraints`` are what is left of those that were asked for."""

    def __init__(
        self, spec: Spec, needs: list[Dependency], listings: Listings, usable: Collection[Tag]
    ) -> None:
        self._spec, self._listings, self._usable = spec, listings, usable
        self.needs = needs
        self.constraints = [] if spec.loosen else list(spec.constraints)
        self.added: list[Dependency] = []
        self.dropped: dict[Dependency, str] = {}
        self._settled: set[str] = set()
        self._inferred = {(need.name, need.origin) for need in spec.inferred}

    def avoid_compiling(self, named: Collection[str]) -> bool:
        """Frees pins on compiled packages that have no wheel here. They rarely build."""
        pins = self._movable_pins(named)
        listings, freed = self._listings.of(need.name for need in pins), []
        for need in pins:
            own = [each for each in listings[need.name] if each.version in _versions(need)]
            lacks_wheels = not any(each.has_wheel(self._usable) for each in own)
            has_others = any(each.has_wheel(self._usable) for each in listings[need.name])
            # A version with only an archive may be compiled too. A loose pin is not worth the risk.
            judged = own if self._spec.is_firm(need) else listings[need.name]
            if lacks_wheels and has_others and any(each.is_compiled for each in judged):
                freed.append(need)
        self.needs = self._freed(freed)
        return bool(freed) or self._drop_uncompiled(named)

    def pinned_to_archives(self) -> list[str]:
        """The plain Python packages that are pinned to versions from before their wheels."""
        pins = [need for need in self.needs if "==" in str(_versions(need))]
        listings, names = self._listings.of(need.name for need in pins), []
        for need in pins:
            own = [each for each in listings[need.name] if each.version in _versions(need)]
            is_compiled = any(each.is_compiled for each in listings[need.name])
            if own and not is_compiled and not any(each.tags for each in own):
                names.append(need.name)
        return names

    def _drop_uncompiled(self, named: Collection[str]) -> bool:
        """A package that nobody asked for is not worth a build that may stop the installation."""
        inferred = [need for need in self.needs if need.name in named and self._is_inferred(need)]
        listings, before = self._listings.of(need.name for need in inferred), len(self.needs)
        for need in inferred:
            has_wheels = any(each.has_wheel(self._usable) for each in listings[need.name])
            if not has_wheels and any(each.is_compiled for each in listings[need.name]):
                self.drop(need, "PyPI has no wheel of it for this Python")
        return len(self.needs) < before

    def drop_unused(self, named: Collection[str]) -> bool:
        """Another version is of no use, and may be a stranger's package of the same name."""
        unused = [
            need for need in self.needs if need.name in named and need.origin.endswith(UNUSED)
        ]
        for need in unused:
            self.drop(need, self._why_it_fails(need))
        return bool(unused)

    def _why_it_fails(self, need: Dependency) -> str:
        if self._listings.of([need.name])[need.name]:
            return "it cannot be installed with the rest"
        return "the main index gave no version of it"

    def loosen(self, named: Collection[str], required: Collection[str], trial: Trial) -> bool:
        """Frees the fewest of the pins in this conflict that are not firm. Says if it had any.

        Those on packages that another ``required`` go first, since code seldom uses them itself.
        """
        loose = [need for need in self.needs if need.name in named and not self._spec.is_firm(need)]
        pins = [need for need in loose if need.text != unpinned(need.text)]
        pins = [need for need in pins if need.name in required] or pins
        self.needs = self._freed(self._fewest(pins, trial) if len(pins) > 1 else pins)
        return bool(pins)

    def give_way(self, named: Collection[str], trial: Trial) -> bool:
        """Whether anything in this conflict could."""
        pins = self._movable_pins(named)
        if bounds := [need for need in pins if self._is_inferred(need)]:
            self.needs = self._freed(bounds)
            return True
        loose = [text for text in self.constraints if package_name(text) in named]
        if loose and self._spec.least_move:
            self.constraints = [text for text in self.constraints if text not in loose]
            return True
        inferred = [need for need in self.needs if need.name in named and self._is_inferred(need)]
        for need in inferred:
            still_named = trial([other for other in self.needs if other != need], ())
            if not pins or still_named is None or set(still_named).isdisjoint(n.name for n in pins):
                self.drop(need, self._why_it_fails(need))
                return True
        self.needs = self._freed(self._fewest(pins, trial))
        return bool(pins)

    def infer(self, need: Dependency) -> None:
        self.needs = [*self.needs, need]
        self.added.append(need)
        self._inferred.add((need.name, need.origin))

    def drop(self, need: Dependency, why: str) -> None:
        self.needs = [other for other in self.needs if other != need]
        self.dropped[need] = why

    def pass_on(self, need: Dependency, others: Sequence[str]) -> None:
        """Drops a need whose module the ``others`` hold too. Its bounds then limit them all."""
        self.drop(need, f"{others[0]} holds the same module")
        if versions := _versions(need):
            self.constraints += [f"{name}{versions}" for name in (need.name, *others)]
        if any(other.name == need.name for other in self.needs):
            del self.dropped[need]

    def settle(self, trial: Trial) -> bool:
        """Holds each freed pin to the nearest versions that solve. Says whether there was one."""
        freed = [pin for pin in self._freed_pins() if pin.name not in self._settled]
        for pin in freed:
            self._settled.add(pin.name)
            _, window = self._nearest_window(pin, self.needs, trial)
            self.constraints += [window] if window else []
        return bool(freed)

    def _freed_pins(self) -> Iterator[Dependency]:
        left = {(need.name, need.origin): need for need in self.needs}
        for pin in (pin for pin in self._spec.needs if self._spec.may_move(pin)):
            now = left.get((pin.name, pin.origin))
            if now and _versions(pin) and pin not in self.needs and self._spec.is_firm(pin):
                yield pin

    def _fewest(self, pins: list[Dependency], trial: Trial) -> list[Dependency]:
        """The one with the shortest way to go, or one that leaves this conflict, or else all."""
        if len(pins) > 1 and (near := self._solving_nearby(pins[:_MOST_COMPARED], trial)):
            return [near]
        outcomes = {pin: trial(self._freed([pin]), ()) for pin in pins[:_MOST_COMPARED]}
        solving = [pin for pin, named in outcomes.items() if named is None]
        if len(solving) > 1:
            return [min(solving, key=lambda p: self._nearest_window(p, self._freed([p]), trial)[0])]
        leaving = [pin for pin, named in outcomes.items() if pin.name not in (named or ())]
        return (solving or leaving)[:1] or pins

    def _solving_nearby(self, pins: Sequence[Dependency], trial: Trial) -> Dependency | None:
        """This spares a trial with no bounds, which may build every archive of a package."""
        for steps in _NEARBY_STEPS:
            for pin in pins:
                windows = self._windows(pin)
                if windows[steps:] and trial(self._freed([pin]), [windows[steps]]) is None:
                    return pin
        return None

    def _nearest_window(
        self, pin: Dependency, needs: Sequence[Dependency], trial: Trial
    ) -> tuple[int, str | None]:
        """How many versions away from the pin a solution begins, and a constraint for these."""
        windows = self._windows(pin)
        steps = bisect_left(windows, True, key=lambda window: trial(needs, [window]) is None)
        return steps, windows[steps] if steps < len(windows) else None

    def _windows(self, pin: Dependency) -> list[str]:
        """The Nth constraint allows the versions up to N away from the pin."""
        listing = self._listings.of([pin.name])[pin.name]
        finals = [each for each in listing if not each.version.is_prerelease]
        with_wheels = [each for each in finals if each.has_wheel(self._usable)]
        is_compiled = any(each.is_compiled for each in with_wheels)
        versions = [each.version for each in (with_wheels if is_compiled else finals)]
        if not versions:
            return []
        wanted = _versions(pin)
        inside = [index for index, version in enumerate(versions) if version in wanted]
        below = sum(wanted.is_disjoint(SpecifierSet(f"<={version.public}")) for version in versions)
        first, last = (inside[0], inside[-1]) if inside else (below, below - 1)

        def window(steps: int) -> str:
            low = versions[min(max(first - steps, 0), len(versions) - 1)]
            high = versions[max(min(last + steps, len(versions) - 1), 0)]
            return f"{pin.name}>={low.public},<={high.public}"

        return [window(steps) for steps in range(len(versions) + 1)]

    def _movable_pins(self, named: Collection[str]) -> list[Dependency]:
        pins = (need for need in self.needs if need.name in named and _versions(need))
        return [need for need in pins if self._spec.may_move(need)]

    def _is_inferred(self, need: Dependency) -> bool:
        return (need.name, need.origin) in self._inferred

    def _freed(self, pins: Sequence[Dependency]) -> list[Dependency]:
        return [n._replace(text=unpinned(n.text)) if n in pins else n for n in self.needs]


def _versions(need: Dependency) -> SpecifierSet:
    parsed = from_index(need.text)
    return parsed.specifier if parsed else SpecifierSet()
