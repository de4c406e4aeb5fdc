"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [words, verdict, implementation, count, theme] =
  ["name", "verdict", "implementation", "count", "theme"].map((id) => document.getElementById(id));
const rows = all("tr[data-case]");
const cases = all("details.case");
const counted = (number) => `${number.toLocaleString("en")} ${number === 1 ? "case" : "cases"}`;
let current = null; // The case that was last opened or clicked, from which `n` and `p` step.

// Returns the verdicts and tags of a case, under the chosen implementation if there is one.
function outcomes(element) {
  const runs = element.dataset.results.trim().split(" ").map((run) => run.split(":"));
  const chosen = runs.filter(([name]) => ["", name].includes(implementation.value));
  return new Set(chosen.flatMap(([, ...rest]) => ["", ...rest]));
}

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  const isNamed = ({ dataset }) => wanted.every((word) => dataset.case.toLowerCase().includes(word));
  const found = rows.map((row) => (isNamed(row) ? outcomes(row) : new Set()));
  const having = (outcome) => found.filter((each) => each.has(outcome)).length;
  rows.forEach((row, index) => (row.hidden = !found[index].has(verdict.value)));
  for (const each of cases) {
    const has = outcomes(each);
    const isAnothersFailure = each.matches(".failing") && !has.has("failing");
    each.hidden = !isNamed(each) || !has.has(verdict.value) || isAnothersFailure;
  }
  for (const each of all("[data-implementations]")) {
    each.hidden = !["", ...each.dataset.implementations.split(" ")].includes(implementation.value);
  }
  for (const heading of all("[data-implementation]")) {
    const isHidden = !["", heading.dataset.implementation].includes(implementation.value);
    if (heading.hidden === isHidden) continue;
    for (const row of heading.closest("table").rows) row.cells[heading.cellIndex].hidden = isHidden;
  }
  for (const option of all("[data-words]", verdict)) {
    option.textContent = `${option.dataset.words} (${counted(having(option.value))})`;
  }
  count.value = `${having(verdict.value).toLocaleString("en")} of ${counted(rows.length)}`;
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
  details.hidden = false;
  details.open = true;
  if (implementation.value) all("section:not([hidden]) > .more:has(h3)", details).forEach((each) => (each.open = true));
  details.querySelector("summary").focus({ preventScroll: true });
  details.scrollIntoView();
}

function showAddressed() {
  // Browsers differ in which characters of an address they escape.
  const unescaped = (text) => text.replace(/%(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  const name = unescaped(location.hash.slice(1));
  show(cases.find((each) => unescaped(each.id) === name));
}

function step(by) {
  const here = cases.indexOf(current);
  const order = [...cases.slice(here + 1), ...cases.slice(0, Math.max(here, 0))];
  if (by < 0) order.reverse();
  const next = [...order, current].find((each) => each && !each.hidden && outcomes(each).has("failing"));
  if (!next) return;
  history.replaceState(null, "", `#${next.id}`);
  show(next);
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
document.addEventListener("click", ({ target }) => {
  current = target.closest("details.case") ?? current;
  if (target.matches(".fold button")) {
    const lines = target.closest("tbody").nextElementSibling;
    target.setAttribute("aria-expanded", lines.classList.toggle("unfolded"));
  } else if (target.matches("a") && target.hash === location.hash) {
    setTimeout(showAddressed); // The address does not change, so there is no event for it.
  } else if (target.closest(".case > summary") && !current.open) {
    history.replaceState(null, "", `#${current.id}`);
  } else if (target === theme) {
    document.documentElement.dataset.theme = isDark() ? "light" : "dark";
    labelTheme();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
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
// After Back, a browser fills in the filters only once the page has loaded, and sends no event.
addEventListener("pageshow", () => setTimeout(() => {
  filter();
  if (current) current.hidden = false;
}));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", labelTheme);

document.documentElement.classList.add("with-script");
for (const control of all(".scripted")) control.hidden = false;
labelTheme();
filter();
cases.filter((each) => each.open).forEach(scrollToFirstDifference);
showAddressed();
