"use strict";
const PAGE_SIZE = 20;
const LARGEST_GRID = 12;
const LINK = "#trial=";
const byId = (id) => document.getElementById(id);
const { words, trials } = JSON.parse(byId("data").textContent);
let matches = trials;
let page = 0;

// Children are appended as nodes or as text, never parsed, so users' text stays text.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

const spell = (numbers) => numbers.map((number) => words[number]).join(" ");
const objectName = (index) => (index ? `object ${index + 1}` : "target");
const linkTo = (trial) => LINK + encodeURIComponent(trial.id);
const scrolling = (label, content) =>
  element("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, content);

for (const trial of trials) {
  trial.utterances = trial.utterances.map(([said, GP, IP, bestGP, bestIP]) => (
    { said, GP, IP, best: { GP: bestGP, IP: bestIP } }
  ));
  trial.disagree = trial.utterances.some(({ best }) => best.GP !== best.IP);
  trial.searchable = `${trial.id} ${trial.text} ${spell(trial.said)}`.toLowerCase();
}

function filter() {
  const [domain, query] = [byId("domain").value, byId("search").value.trim().toLowerCase()];
  const onlyDisagreements = byId("disagree").checked;
  matches = trials.filter((trial) => (
    (trial.disagree || !onlyDisagreements) && (!domain || trial.domain === domain)
    && trial.searchable.includes(query)
  ));
  turnTo(0);
}

function turnTo(wanted) {
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  page = (wanted + pages) % pages;
  byId("count").textContent = `${matches.length} of ${trials.length} trials, page ${page + 1} of ${pages}`;
  byId("trials").replaceChildren(...matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map(
    (trial) => element("li", {}, element(
      "a", { href: linkTo(trial) }, trial.id, element("small", {}, trial.text || spell(trial.said)),
    )),
  ));
  byId("previous").disabled = byId("next").disabled = pages === 1;
  markCurrent();
}

function markCurrent() {
  for (const link of byId("trials").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === location.hash ? "true" : null;
  }
}

function scene(trial) {
  const objects = trial.objects.map((numbers) => new Map(
    numbers.map((number) => words[number].match(/^([^:]*):(.*)$/s).slice(1)),
  ));
  const places = objects.map((object) => ["x-dimension", "y-dimension"].map((n) => +object.get(n)));
  const onGrid = places.flat().every((n) => Number.isInteger(n) && n >= 1 && n <= LARGEST_GRID)
    && new Set(places.map(String)).size === places.length;
  const cards = objects.map((object, index) => element(
    "div", { class: index ? "object" : "object target" }, element("strong", {}, objectName(index)),
    [...object].filter(([name]) => !(onGrid && /^[xy]-dimension$/.test(name)))
      .map(([name, value]) => element("div", {}, `${name}: ${value}`)),
  ));
  if (!onGrid) return element("div", { class: "scene" }, cards);
  const [columns, rows] = [5, 3].map((least, axis) => Math.max(least, ...places.map((p) => p[axis])));
  const cells = Array.from({ length: columns * rows }, () => element("div", { class: "empty" }));
  places.forEach(([x, y], index) => { cells[(y - 1) * columns + x - 1] = cards[index]; });
  const style = `grid-template-columns: repeat(${columns}, minmax(8rem, 1fr))`;
  return element("div", { class: "scene", style }, cells);
}

function summary(trial) {
  const entry = (term, attributes, lines) => [
    element("dt", attributes, term),
    element("dd", {}, lines.map((line) => element("div", {}, line))),
  ];
  const said = [trial.text && `“${trial.text}”`, spell(trial.said) || "(no description)"];
  const best = (model) => {
    const lines = trial.utterances.filter((utterance) => utterance.best[model])
      .map((utterance) => `${spell(utterance.said)} (${utterance[model].toFixed(3)})`);
    return entry(`${model} says`, { class: model }, lines.length ? lines : ["nothing is true of the target"]);
  };
  return element("dl", {}, entry("The person said", {}, said.filter(Boolean)), best("GP"), best("IP"));
}

function tree(trial) {
  const root = { reach: 1, children: new Map() };
  const find = (prefix) => prefix.reduce((node, number) => node.children.get(number), root);
  for (const [prefix, reach] of trial.reach) {
    find(prefix.slice(0, -1)).children.set(prefix.at(-1), { label: words[prefix.at(-1)], reach, children: new Map() });
  }
  for (const { said, IP } of trial.utterances) {
    find(said).children.set("STOP", { label: "STOP", reach: IP, children: new Map() });
  }
  const branches = (node) => [...node.children.values()].sort((a, b) => b.reach - a.reach).map((child) => {
    const step = node.reach ? child.reach / node.reach : 0;
    return element(
      "li", {},
      element("span", { class: "step", style: `--share: ${100 * step}%` }, `${child.label} ${step.toFixed(2)}`),
      child.children.size ? element("ul", {}, branches(child)) : element("strong", {}, child.reach.toFixed(3)),
    );
  });
  return element("ul", { class: "tree" }, branches(root));
}

function beliefs([heard, rows]) {
  const cell = (p) => element("td", { style: `background: rgb(0 114 178 / ${0.45 * p})` }, p.toFixed(2));
  const row = (label, values) => element("tr", {}, element("th", { scope: "row" }, label), values.map(cell));
  const header = ["after", ...rows[0].map((_, index) => objectName(index))];
  return element(
    "table", { class: "beliefs" }, element("caption", {}, spell(heard)),
    element("tr", {}, header.map((name) => element("th", { scope: "col" }, name))),
    rows.map((values, index) => row(words[heard[index]], values)),
  );
}

function show(trial) {
  const unshown = trial.trueUtterances - trial.utterances.length;
  const back = element("button", { type: "button" }, "Back to the list");
  back.addEventListener("click", () => (
    byId("trials").querySelector("[aria-current]") ?? byId("search")
  ).focus());
  byId("trial").replaceChildren(
    element("h3", {}, element("a", { href: linkTo(trial) }, trial.id)),
    element("p", { class: "note" }, [trial.domain, trial.condition, `GP and IP ${trial.disagree ? "disagree" : "agree"}`].filter(Boolean).join(" · ")),
    scrolling("The scene", scene(trial)),
    summary(trial),
    element("h4", {}, "The incremental speaker, word by word"),
    element("p", { class: "note" }, `Each step's probability, then the utterance's.${unshown ? ` ${unshown} less probable utterances are not shown.` : ""}`),
    scrolling("The word-by-word tree", tree(trial)),
    element("h4", {}, "The listener's belief after each word"),
    scrolling("The listener's beliefs", trial.beliefs.map(beliefs)),
    element("p", {}, back),
  );
  // On a narrow screen the grid scrolls sideways, so start with the target in view.
  const target = byId("trial").querySelector(".target");
  const frame = target.closest(".scroll");
  frame.scrollLeft = target.offsetLeft - frame.offsetLeft - (frame.clientWidth - target.offsetWidth) / 2;
}

function follow() {
  markCurrent();
  if (!location.hash.startsWith(LINK)) return;
  const wanted = new URLSearchParams(location.hash.slice(1)).get("trial");
  const trial = trials.find(({ id }) => id === wanted);
  if (trial) show(trial);
  else byId("trial").replaceChildren(element("p", {}, `This report has no trial ${wanted}.`));
  byId("trial").focus({ preventScroll: true });
  byId("trial").scrollIntoView();
}

for (const domain of new Set(trials.map((trial) => trial.domain))) byId("domain").append(new Option(domain));
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
addEventListener("hashchange", follow);
addEventListener("load", follow); // only then do the figures above have their height
filter();
show(trials[0]);
