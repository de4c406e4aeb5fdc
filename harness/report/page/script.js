"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [words, verdict, implementation, count, nothing, theme] =
  ["name", "verdict", "implementation", "count", "nothing", "theme"].map((id) => document.getElementById(id));
const controls = [words, verdict, implementation];
const rows = all("tr[data-case]");
const cases = all("details.case");
const counted = (number) => `${number.toLocaleString("en")} ${number === 1 ? "case" : "cases"}`;
let current = null; // The case that was last opened or clicked, from which `n` and `p` step.

// The one test for all that stands for a case. Only the chosen implementation's runs count.
// A case is `equal` if all of them are, and has any other outcome if one of them has.
function matches({ dataset }, outcome = verdict.value) {
  const isNamed = words.value.toLowerCase().split(/\s+/).every((word) => dataset.case.toLowerCase().includes(word));
  const runs = dataset.runs.trim().split(" ").map((run) => run.split(":"));
  const chosen = runs.filter(([name]) => ["", name].includes(implementation.value));
  const has = ([, ...outcomes]) => ["", ...outcomes].includes(outcome);
  return isNamed && chosen.some(has) && (outcome !== "equal" || chosen.every(has));
}

function filter() {
  for (const each of all("[data-runs]")) each.hidden = !matches(each);
  for (const each of all("[data-implementations]")) {
    each.hidden = !["", ...each.dataset.implementations.split(" ")].includes(implementation.value);
  }
  for (const heading of all("[data-implementation]")) {
    const isHidden = !["", heading.dataset.implementation].includes(implementation.value);
    if (heading.hidden === isHidden) continue;
    for (const row of heading.closest("table").rows) row.cells[heading.cellIndex].hidden = isHidden;
  }
  for (const row of rows) row.classList.toggle("fails", matches(row, "failing"));
  for (const each of cases) each.classList.toggle("passes-here", each.matches(".failing") && !matches(each, "failing"));
  const having = (outcome) => rows.filter((row) => matches(row, outcome)).length;
  for (const option of all("[data-words]", verdict)) {
    option.textContent = `${option.dataset.words} (${counted(having(option.value))})`;
  }
  count.value = `${having(verdict.value).toLocaleString("en")} of ${counted(rows.length)}`;
  nothing.hidden = !cases.length || cases.some((each) => !each.hidden);
}

// An address is `#CASE?FILTER`, of which either part may be missing.
function addressOf(details) {
  const query = new URLSearchParams(controls.filter((each) => each.value).map((each) => [each.id, each.value]));
  return `#${details?.id ?? ""}${query.size ? `?${query}` : ""}`;
}

function caseAt(hash) {
  // Browsers differ in which characters of an address they escape.
  const unescaped = (text) => text.replace(/%(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  const name = unescaped(hash.slice(1).split("?")[0]);
  return cases.find((each) => unescaped(each.id) === name);
}

function scrollToFirstDifference(details) {
  for (const pane of all(".pane", details)) {
    const places = [".first", ".changed tr", ".flag", ".focus"];
    const target = places.map((place) => pane.querySelector(place)).find(Boolean);
    if (!target) continue;
    const depth = target.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (depth > pane.clientHeight / 2) pane.scrollTop += depth - pane.clientHeight / 2;
  }
}

function show(details) {
  if (!details) return;
  current = details;
  details.open = true;
  if (implementation.value) all("section:not([hidden]) > .more:has(h3)", details).forEach((each) => (each.open = true));
  details.querySelector("summary").focus({ preventScroll: true });
  details.scrollIntoView();
}

function showAddressed() {
  const query = new URLSearchParams(location.hash.split("?")[1]);
  for (const each of controls) {
    each.value = query.get(each.id) ?? "";
    if (each.selectedIndex < 0) each.value = ""; // The address is of another report.
  }
  filter();
  show(caseAt(location.hash));
}

function step(by) {
  const here = cases.indexOf(current);
  const order = [...cases.slice(here + 1), ...cases.slice(0, Math.max(here, 0))];
  if (by < 0) order.reverse();
  const next = [...order, current].find((each) => each && !each.hidden && matches(each, "failing"));
  if (!next) return;
  history.replaceState(null, "", addressOf(next));
  show(next);
}

function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function labelTheme() {
  theme.textContent = isDark() ? "Light" : "Dark";
}

document.addEventListener("input", () => {
  filter();
  history.replaceState(null, "", addressOf(null));
});
document.addEventListener("toggle", ({ target }) => target.open && scrollToFirstDifference(target), true);
document.addEventListener("click", ({ target }) => {
  current = target.closest("details.case") ?? current;
  if (target.matches(".fold button")) {
    const lines = target.closest("tbody").nextElementSibling;
    target.setAttribute("aria-expanded", lines.classList.toggle("unfolded"));
  } else if (target.matches("a")) {
    const details = caseAt(target.hash); // A link to a case that is filtered out clears the filter.
    if (details) target.hash = details.hidden ? details.id : addressOf(details);
    if (target.hash === location.hash) setTimeout(showAddressed); // No event will come.
  } else if (target.closest(".case > summary") && !current.open) {
    history.replaceState(null, "", addressOf(current));
  } else if (target === theme) {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    labelTheme();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const leave = () => event.target.blur();
  const keys = event.target === words
    ? { Enter: leave, Escape: leave }
    : { "/": () => words.focus(), n: () => step(1), p: () => step(-1) };
  if (Object.hasOwn(keys, event.key) && !event.isComposing) {
    event.preventDefault();
    keys[event.key]();
  }
});
addEventListener("hashchange", showAddressed);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", labelTheme);

document.documentElement.classList.add("with-script");
for (const control of all(".scripted")) control.hidden = false;
labelTheme();
cases.filter((each) => each.open).forEach(scrollToFirstDifference);
showAddressed();
