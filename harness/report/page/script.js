"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [words, verdict, implementation, count, theme] =
  ["name", "verdict", "implementation", "count", "theme"].map((id) => document.getElementById(id));
const rows = all("tr[data-case]");
const cases = all("details.case");

function isWanted(element) {
  const label = element.dataset.case.toLowerCase();
  if (!words.value.toLowerCase().split(/\s+/).every((word) => label.includes(word))) return false;
  return element.dataset.results.trim().split(" ").some((result) => {
    const [has, who] = result.split(":");
    const isFailure = has !== "equal" && has !== "known";
    return (
      ["", who].includes(implementation.value) &&
      (verdict.value === "failing" ? isFailure : ["", has].includes(verdict.value))
    );
  });
}

function filter() {
  for (const element of [...rows, ...cases]) element.hidden = !isWanted(element);
  const shown = rows.filter((row) => !row.hidden).length;
  count.value = `${shown} of ${rows.length} ${rows.length === 1 ? "case" : "cases"}`;
}

function scrollToFirstDifference(details) {
  for (const pane of all(".pane", details)) {
    const first = pane.querySelector(".changed .differs") ?? pane.querySelector(".changed");
    const row = pane.querySelector(".changed tr");
    const target = row?.contains(first) ? first : row;
    if (!target) continue;
    const depth = target.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (depth > pane.clientHeight / 2) pane.scrollTop += depth - pane.clientHeight / 2;
  }
}

function show(details) {
  if (!details?.matches("details.case")) return;
  details.open = true;
  details.querySelector("summary").focus({ preventScroll: true });
  details.scrollIntoView();
}

function step(by) {
  const failures = cases.filter((each) => !each.hidden && each.querySelector("h2 .bad"));
  const here = failures.indexOf(document.activeElement.closest("details.case"));
  show(failures.at(here < 0 ? Math.min(by, 0) : (here + by) % failures.length));
}

function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function labelTheme() {
  theme.textContent = isDark() ? "Light" : "Dark";
}

document.addEventListener("input", filter);
document.addEventListener("toggle", ({ target }) => target.open && scrollToFirstDifference(target), true);
document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches(".fold button")) {
    const lines = target.closest("tbody").nextElementSibling;
    lines.hidden = !lines.hidden;
    target.setAttribute("aria-expanded", !lines.hidden);
  } else if (target.matches(".matrix a")) {
    event.preventDefault();
    history.pushState(null, "", target.hash);
    show(document.getElementById(target.hash.slice(1)));
  } else if (target === theme) {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    labelTheme();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const action = { "/": () => words.focus(), n: () => step(1), p: () => step(-1) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", labelTheme);

for (const control of all(".scripted")) control.hidden = false;
labelTheme();
filter();
cases.filter((each) => each.open).forEach(scrollToFirstDifference);
show(document.getElementById(location.hash.slice(1)));
