"""Version control for small text files, driven by typed commands."""

import re
from collections import defaultdict, namedtuple
from contextlib import suppress
from inspect import signature
from itertools import pairwise, product

Commit = namedtuple("Commit", "message files parents")
IDLE_ONLY = {"switch", "merge", "pick", "revert", "reset", "stash", "pop"}


def refuse_if(condition, reason):
    if condition:
        raise ValueError(reason)


def valid(name):
    refuse_if(not re.fullmatch(r"[a-z][a-z0-9.-]{0,11}", name), f"bad name '{name}'")
    return name


def as_lines(words):
    return tuple(re.split(" ?; ?", " ".join(words))) if words else ()


class Files(dict):
    """Tuples of lines by file name."""

    def __missing__(self, name):
        raise ValueError(f"no file '{name}'")

    def delta(self, new):
        names = sorted({name for name, _ in self.items() ^ new.items()})
        return {n: "A" if n not in self else "M" if n in new else "D" for n in names}

    def take(self, source, names):
        for name in names:
            self.pop(name, None)
        self.update({name: source[name] for name in names if name in source})


def common(old, new):
    """A longest common subsequence, as a map from old positions to new ones."""
    size = defaultdict(int)
    for x, y in product(range(len(old))[::-1], range(len(new))[::-1]):
        skip = max(size[x + 1, y], size[x, y + 1])
        size[x, y] = size[x + 1, y + 1] + 1 if old[x] == new[y] else skip
    pairs, x, y = {}, 0, 0
    while size[x, y]:
        if old[x] == new[y]:
            pairs[x] = y
            x, y = x + 1, y + 1
        elif size[x + 1, y] == size[x, y]:
            x += 1
        else:
            y += 1
    return pairs


def gaps(base, *others):
    """The ranges of each text that lie between the lines that all of them share."""
    maps = [common(base, other) for other in others]
    shared = [(x, *(m[x] for m in maps)) for x in maps[0] if all(x in m for m in maps)]
    ends = tuple(map(len, (base, *others)))
    for before, after in pairwise([(-1,) * len(ends), *shared, ends]):
        yield [range(a + 1, b) for a, b in zip(before, after, strict=True)]


def settle(base, ours, theirs):
    """The versions that remain in dispute: one if the sides can be reconciled, else two."""
    return [side for side in dict.fromkeys((ours, theirs)) if side != base] or [base]


def three_way(base, ours, theirs):
    merged, clashes = Files(), set()
    for name in {*base, *ours, *theirs}:
        sides = settle(base.get(name), ours.get(name), theirs.get(name))
        if len(sides) == 1 or None in sides:
            merged.update((name, side) for side in sides if side is not None)
            if len(sides) == 2:
                clashes.add(name)
            continue
        texts, lines = (base.get(name, ()), *sides), []
        for spans in gaps(*texts):
            match settle(*(t[s.start : s.stop] for t, s in zip(texts, spans, strict=True))):
                case [agreed]:
                    lines += agreed
                case [mine, yours]:
                    lines += ["<<<", *mine, "===", *yours, ">>>"]
                    clashes.add(name)
            lines += texts[0][spans[0].stop :][:1]
        merged[name] = tuple(lines)
    return merged, clashes


class Repository:
    """Each do_ method is a command. It yields its reply, and its docstring is its syntax."""

    def __init__(self):
        self.history = [Commit("start", Files(), ())]
        self.refs, self.tags, self.current = {"main": 0}, set(), "main"
        self.work, self.index, self.stashes = Files(), Files(), []
        self.draft, self.conflicts = None, set()

    @property
    def tip(self):
        return self.refs[self.current]

    def files(self, rev="HEAD"):
        return self.history[self.find(rev)].files

    def tracked(self):
        return Files({n: t for n, t in self.work.items() if n in self.index | self.files()})

    def find(self, rev):
        with suppress(LookupError):
            if match := re.fullmatch(r"(?:([0-9]{1,4})|([^~^]+))((?:~[0-9]?|\^[12]?)*)", rev):
                at = int(match[1]) if match[1] else {"HEAD": self.tip, **self.refs}[match[2]]
                for sign, digit in re.findall(r"([~^])([0-9]?)", match[3]):
                    for _ in range(int(digit or 1) if sign == "~" else 1):
                        at = self.history[at].parents[sign + digit == "^2"]
                if at < len(self.history):
                    return at
        raise ValueError(f"bad revision '{rev}'")

    def reachable(self, start):
        seen, todo = set(), [start]
        while todo:
            if (at := todo.pop()) not in seen:
                seen.add(at)
                todo.extend(self.history[at].parents)
        return seen

    def protect(self, target):
        local = self.files().delta(self.index) | self.files().delta(self.work)
        for name in self.files().delta(target):
            refuse_if(name in local, f"changes to {name} would be lost")

    def carry_over(self, target):
        self.protect(target)
        for area in (self.work, self.index):
            area.take(target, self.files().delta(target))

    def force(self, target):
        self.work.take(target, {*self.tracked(), *target})
        self.index = Files(target)

    def seal(self, message, parents):
        count = len(self.files().delta(self.index))
        self.refs[self.current] = len(self.history)
        self.history.append(Commit(message, Files(self.index), parents))
        self.draft = None
        return f"[{self.current} {self.tip}] {message} ({count} changed)"

    def apply(self, base, theirs, message, *other):
        ours = self.files()
        refuse_if(not ours == self.index == self.tracked(), "commit or stash your changes first")
        merged, clashes = three_way(base, ours, theirs)
        self.protect(merged)
        refuse_if(merged == ours and not clashes and not other, "that would change nothing")
        self.force(merged)
        self.draft, self.conflicts = (message, (self.tip, *other)), clashes
        return [f"conflict in {name}" for name in sorted(clashes)] or [self.seal(*self.draft)]

    def step(self, rev):
        message, files, parents = self.history[number := self.find(rev)]
        refuse_if(len(parents) != 1, f"commit {number} does not have one parent")
        return self.history[parents[0]].files, files, message

    def save(self, name, lines):
        self.work[name] = lines
        return f"{name}: {len(lines)} line{'s' * (len(lines) != 1)}"

    def new_ref(self, name, rev):
        refuse_if(valid(name) in self.refs, f"'{name}' is taken")
        self.refs[name] = self.find(rev)
        return f"{name} at {self.refs[name]}"

    def do_write(self, name, first, *rest):
        """write FILE LINE;LINE"""
        yield self.save(valid(name), as_lines((first, *rest)))

    def do_append(self, name, first, *rest):
        """append FILE LINE;LINE"""
        yield self.save(name, self.work[valid(name)] + as_lines((first, *rest)))

    def do_edit(self, name, where, *words):
        """edit FILE NUMBER [LINE;LINE]"""
        lines = list(self.work[valid(name)])
        exists = re.fullmatch("[0-9]{1,4}", where) and 0 < int(where) <= len(lines)
        refuse_if(not exists, f"no line '{where}'")
        lines[int(where) - 1 : int(where)] = as_lines(words)
        yield self.save(name, tuple(lines))

    def do_rm(self, name):
        """rm FILE"""
        refuse_if(self.work.pop(name, None) is None, f"no file '{name}'")
        yield f"removed {name}"

    def do_cat(self, name, rev=None):
        """cat FILE [REV]"""
        for number, line in enumerate((self.files(rev) if rev else self.work)[name], 1):
            yield f"{number:3}| {line}"

    def do_add(self, name):
        """add FILE|."""
        refuse_if(name not in {".", *self.work, *self.index}, f"no file '{name}'")
        names = sorted({*self.index.delta(self.work), *self.conflicts}) if name == "." else [name]
        for each in sorted(self.conflicts.intersection(names)):
            refuse_if("<<<" in self.work.get(each, ()), f"{each} still has markers")
        self.index.take(self.work, names)
        self.conflicts.difference_update(names)
        yield f"staged: {', '.join(names) or 'nothing'}"

    def do_restore(self, name):
        """restore FILE"""
        self.work[name] = self.index[name]
        yield f"restored: {name}"

    def do_status(self):
        """status"""
        yield f"on {self.current} at {self.tip}{', merging' if self.draft else ''}"
        staged, loose = self.files().delta(self.index), self.index.delta(self.work)
        for name in sorted({*staged, *loose, *self.conflicts}):
            code = staged.get(name, " ") + loose.get(name, " ").replace("A", "?")
            yield f"  {'UU' if name in self.conflicts else code} {name}"
        if self.stashes:
            yield f"stashed: {len(self.stashes)}"

    def do_diff(self, first=None, second=None):
        """diff [REV [REV]]"""
        before = self.files(first) if first else self.index
        after = self.files(second) if second else self.tracked()
        for name, code in before.delta(after).items():
            yield f"{code} {name}"
            old, new = before.get(name, ()), after.get(name, ())
            for removed, added in gaps(old, new):
                yield from (f"  -{x + 1} {old[x]}" for x in removed)
                yield from (f"  +{y + 1} {new[y]}" for y in added)
        if before == after:
            yield "no differences"

    def do_commit(self, *words):
        """commit [MESSAGE]"""
        refuse_if(self.conflicts, f"unresolved: {', '.join(sorted(self.conflicts))}")
        refuse_if(not self.draft and self.index == self.files(), "nothing to commit")
        fallback, parents = self.draft or ("", (self.tip,))
        refuse_if(not words and not fallback, "a message is needed")
        yield self.seal(" ".join(words) or fallback, parents)

    def do_log(self, rev="HEAD"):
        """log [REV]"""
        labels = defaultdict(list)
        for name in sorted(self.refs, key=lambda n: (n in self.tags, n)):
            labels[self.refs[name]].append(f"tag {name}" if name in self.tags else name)
        for number in sorted(self.reachable(self.find(rev)), reverse=True):
            message, _, parents = self.history[number]
            joined = " <{}+{}>".format(*parents) if len(parents) > 1 else ""
            names = f" ({', '.join(labels[number])})" if labels[number] else ""
            yield f"{number:3} {message}{joined}{names}"

    def do_blame(self, name):
        """blame FILE"""
        authors = {}
        for number in sorted(self.reachable(self.tip)):
            text = self.history[number].files.get(name, ())
            authors[number] = [number] * len(text)
            for parent in reversed(self.history[number].parents):
                for x, y in common(self.history[parent].files.get(name, ()), text).items():
                    authors[number][y] = authors[parent][x]
        for author, line in zip(authors[self.tip], self.files()[name], strict=True):
            yield f"{author:3}| {line}"

    def do_branch(self, name=None, rev="HEAD"):
        """branch [NAME [REV]]"""
        if name:
            yield f"branch {self.new_ref(name, rev)}"
            return
        for branch in sorted(self.refs.keys() - self.tags):
            here, there = self.reachable(self.tip), self.reachable(self.refs[branch])
            distance = f"+{len(there - here)} -{len(here - there)}"
            star = "*" if branch == self.current else " "
            yield f"{star} {branch} {self.refs[branch]} {distance}"

    def do_tag(self, name, rev="HEAD"):
        """tag NAME [REV]"""
        yield f"tag {self.new_ref(name, rev)}"
        self.tags.add(name)

    def do_forget(self, name):
        """forget NAME"""
        refuse_if(name not in self.refs, f"no branch '{name}'")
        refuse_if(name == self.current, "that is the current branch")
        merged = self.refs[name] in self.reachable(self.tip)
        refuse_if(not merged and name not in self.tags, f"{name} is not merged")
        del self.refs[name]
        self.tags.discard(name)
        yield f"forgot {name}"

    def do_switch(self, name):
        """switch NAME"""
        refuse_if(name not in self.refs or name in self.tags, f"no branch '{name}'")
        self.carry_over(self.files(name))
        self.current = name
        yield f"on {name} at {self.tip}"

    def do_merge(self, rev):
        """merge REV"""
        other = self.find(rev)
        fork = max(self.reachable(self.tip) & self.reachable(other))
        if fork == other:
            yield "already up to date"
        elif fork == self.tip:
            self.carry_over(self.files(rev))
            self.refs[self.current] = other
            yield f"fast-forward to {other}"
        else:
            yield from self.apply(self.history[fork].files, self.files(rev), f"merge {rev}", other)

    def do_pick(self, rev):
        """pick REV"""
        yield from self.apply(*self.step(rev))

    def do_revert(self, rev):
        """revert REV"""
        before, after, message = self.step(rev)
        yield from self.apply(after, before, f"revert {message}")

    def do_abort(self):
        """abort"""
        refuse_if(not self.draft, "no merge to abort")
        self.force(self.files())
        self.draft, self.conflicts = None, set()
        yield "merge abandoned"

    def do_reset(self, mode, rev):
        """reset soft|mixed|hard REV"""
        refuse_if(mode not in ("soft", "mixed", "hard"), "the modes are soft, mixed and hard")
        number, target = self.find(rev), self.files(rev)
        if mode == "hard":
            self.force(target)
        elif mode == "mixed":
            self.index = Files(target)
        self.refs[self.current] = number
        yield f"{self.current} is at {number}"

    def do_stash(self):
        """stash"""
        refuse_if(self.tracked() == self.files(), "nothing to stash")
        self.stashes.append((self.files(), self.tracked()))
        self.force(self.files())
        yield f"stashed: {len(self.stashes)}"

    def do_pop(self):
        """pop"""
        refuse_if(not self.stashes, "the stash is empty")
        base, saved = self.stashes[-1]
        merged, clashes = three_way(base, self.work, saved)
        refuse_if(clashes, f"the stash conflicts in {', '.join(sorted(clashes))}")
        touched = self.work.delta(merged)
        self.index.take(merged, touched.keys() - self.index.keys())
        self.work = merged
        del self.stashes[-1]
        yield f"restored: {', '.join(touched) or 'nothing'}"

    def execute(self, word, args):
        commands = {name[3:]: getattr(self, name) for name in dir(self) if name.startswith("do_")}
        if word == "help":
            return [*(f"  {command.__doc__}" for command in commands.values()), "  quit"]
        refuse_if(word not in commands, f"unknown command '{word}'")
        try:
            signature(commands[word]).bind(*args)
        except TypeError:
            raise ValueError(f"usage: {commands[word].__doc__}") from None
        refuse_if(self.draft and word in IDLE_ONLY, "commit or abort the merge first")
        return commands[word](*args)


def main():
    repo = Repository()
    print("Revisions. Type help for the commands.")
    with suppress(EOFError):
        while True:
            try:
                word, *args = input(f"{repo.current}{'!' if repo.draft else ''}> ").split() or [""]
                if word.lower() == "quit":
                    break
                for line in repo.execute(word.lower(), args) if word else ():
                    print(line)
            except ValueError as error:
                print(f"error: {error}")
    print(f"commits made: {len(repo.history) - 1}")


if __name__ == "__main__":
    main()
