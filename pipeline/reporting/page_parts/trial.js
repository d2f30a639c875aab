// One trial: its scene, what was said of it, and what listeners believed.
const LARGEST_GRID = 12;
const POSITIONS = ["x-dimension", "y-dimension"];
const { words, placeholders, mostWords, trials } = JSON.parse(byId("data").textContent);

const spell = (numbers) => numbers.map((number) => words[number]).join(" ");
const objectName = (index) => (index ? `object ${index + 1}` : "the target");
const shortName = (index) => (index ? `${index + 1}` : "target");
const note = (text) => element("p", { class: "note" }, text);
const heading = (text) => element("h4", {}, text);
const parts = (word) => word.match(/^(!?)([^:]*):(.*)$/s).slice(1);
const objectsOf = (trial) => trial.objects.map(
  (numbers) => new Map(numbers.map((number) => parts(words[number]).slice(1))),
);
const isPlaceholder = (word) => placeholders.includes(parts(word)[2].toLowerCase());
const headed = (scope, text) => element("th", { scope }, text);

function definitions(entries) {
  return element("dl", { class: "said" }, entries.map(([term, lines]) => element(
    "div", {}, element("dt", {}, term), element("dd", {}, lines.map((line) => element("div", {}, line))),
  )));
}

function grid(objects) {
  const places = objects.map((object) => POSITIONS.map((name) => Number(object.get(name))));
  const onGrid = places.flat().every((n) => Number.isInteger(n) && n >= 1 && n <= LARGEST_GRID);
  if (!onGrid) return [];
  const upTo = (least, axis) => Array.from(
    { length: Math.max(least, ...places.map((place) => place[axis])) }, (_, index) => index + 1,
  );
  const cell = (x, y) => {
    const here = [...places.keys()].filter((index) => String(places[index]) === String([x, y]));
    const kind = here.includes(0) ? "target" : here.length ? "filled" : "";
    return element("td", { class: kind }, here.map(shortName).join(", "));
  };
  return element(
    "table", { class: "grid" },
    element("caption", {}, "Where the objects are: x-dimension is the column, and y-dimension the row"),
    element("tr", {}, element("td", {}), upTo(5, 0).map((x) => headed("col", `x ${x}`))),
    upTo(3, 1).map((y) => element("tr", {}, headed("row", `y ${y}`), upTo(5, 0).map((x) => cell(x, y)))),
  );
}

function scene(objects) {
  const cards = objects.map((object, index) => element(
    "div", { class: index ? "object" : "object target" }, element("strong", {}, objectName(index)),
    [...object].map(([name, value]) => element("div", {}, `${name}: ${value}`)),
  ));
  return [element("div", { class: "scene" }, cards), grid(objects)];
}

function byModel(pairs, nothing) {
  const models = new Map(); // those that said the same share a line
  const said = new Map();
  for (const [model, text] of pairs) said.set(model, [...(said.get(model) ?? []), words[text] || nothing]);
  for (const [model, ties] of said) {
    const key = JSON.stringify(ties);
    models.set(key, [...(models.get(key) ?? []), words[model]]);
  }
  return definitions([...models].map(([ties, names]) => [names.join(", "), JSON.parse(ties)]));
}

function tree({ reach, utterances }) {
  const root = { reach: 1, children: new Map() };
  const find = (prefix) => prefix.reduce((node, number) => node.children.get(number), root);
  const grow = (prefix, key, label, value) => find(prefix).children.set(key, { label, reach: value, children: new Map() });
  for (const [prefix, value] of reach) grow(prefix.slice(0, -1), prefix.at(-1), words[prefix.at(-1)], value);
  for (const { said, IP } of utterances) grow(said, "STOP", "STOP", IP);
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

// `rows` are pairs of a word and the belief in each object, which is null once it is ruled out.
function beliefTable(caption, rows) {
  const cell = (p) => element(
    "td", { style: `background: rgb(0 114 178 / ${0.45 * p})` }, p === null ? "out" : p.toFixed(2),
  );
  return element("div", { class: "broad", tabindex: 0 }, element(
    "table", { class: "beliefs" }, element("caption", {}, caption),
    element("tr", {}, headed("col", "after"), rows[0][1].map((_, index) => headed("col", shortName(index)))),
    rows.map(([word, values]) => element("tr", {}, headed("row", word), values.map(cell))),
  ));
}

function whyOut(object, heard) {
  const word = words[heard.at(-1)];
  const [negated, name, value] = parts(word);
  if (isPlaceholder(word)) return `${word} fits nothing`;
  if (!object.has(name) || (object.get(name) === value) === Boolean(negated)) return `${word} is false of it`;
  return `“${spell(heard)}” fits it, but begins no available utterance that is true of it`;
}

function pragmaticBeliefs(objects, [heard, whose, rows]) {
  const reasons = new Map();
  objects.forEach((object, index) => {
    const out = rows.findIndex((row) => row[index] === null);
    const reason = out < 0 ? "" : whyOut(object, heard.slice(0, out + 1));
    if (reason) reasons.set(reason, [...(reasons.get(reason) ?? []), shortName(index)]);
  });
  const caption = `${whose}: ${spell(heard)}`;
  const possible = rows.map((row, index) => [words[heard[index]], row]).filter(([, row]) => row.some((p) => p !== null));
  return [
    possible.length ? beliefTable(caption, possible) : element("p", { class: "caption" }, caption),
    possible.length < rows.length ? note(`After ${words[heard[possible.length]]} no object is left, so there is no belief.`) : [],
    heard.map((number) => words[number]).filter(isPlaceholder).map(
      (word) => note(`${word} is an annotator's placeholder, so this utterance is true of nothing.`),
    ),
    element("ul", { class: "note reasons" }, [...reasons].map(
      ([reason, names]) => element("li", {}, `Ruled out (${names.join(", ")}): ${reason}.`),
    )),
  ];
}

function bestUtterances(trial, objects) {
  if (!trial.game) {
    const tooLong = mostWords && trial.said.length > mostWords;
    return tooLong ? [note(`The comparison of best utterances leaves this trial out: it takes descriptions of at most ${mostWords} words.`)] : [];
  }
  const { utterances, trueUtterances, beliefs } = trial.game;
  const best = (model) => utterances.filter((utterance) => utterance.best[model])
    .map((utterance) => `${spell(utterance.said)} (${utterance[model].toFixed(3)})`);
  const title = heading(`Best utterances, among people's descriptions${mostWords ? ` of up to ${mostWords} words` : ""}`);
  if (!utterances.length) return [title, note("None of them is true of the target."), beliefs.flatMap((own) => pragmaticBeliefs(objects, own))];
  const unshown = trueUtterances - utterances.length;
  return [
    title,
    definitions(["GP", "IP"].map((model) => [`${model} says`, best(model)])),
    heading("How IP chooses, word by word"),
    note(`Each step's probability and, in bold, the utterance's.${unshown ? ` ${unshown} less probable utterances are not shown.` : ""}`),
    tree(trial.game),
    heading("What IP's listener believes after each word"),
    note("It knows the available utterances, and prefers an object of which IP is likelier to speak so."),
    beliefs.flatMap((own) => pragmaticBeliefs(objects, own)),
  ];
}

function heardText({ heard = {} }) {
  const tables = Object.entries(heard).map(([listener, rows]) => beliefTable(
    `The ${listener} listener`, rows.map(([word, values]) => [words[word] || "(before)", values]),
  ));
  return tables.length ? [heading("What listeners believe after each typed word"), tables] : [];
}

function trialView(trial) {
  const objects = objectsOf(trial);
  const part = (title, rows, show) => (rows ? [heading(title), show(rows)] : []);
  const labels = spell(trial.said) + (trial.modelLabelled ? " (model-labelled)" : "");
  const said = [trial.text && `“${trial.text}”`, labels].filter(Boolean);
  return [
    note([trial.domain === "all" ? "" : trial.domain, trial.condition].filter(Boolean).join(" · ")),
    definitions([["The person said", said.length ? said : ["nothing that was recorded"]]]),
    scene(objects),
    part("What each model on the leaderboard said", trial.described, (rows) => byModel(rows, "nothing")),
    part("What each speaker of text typed", trial.typed, (rows) => byModel(rows, "nothing")),
    part("The probability of the person's description, once fitted", trial.fitted, (rows) => definitions(
      rows.map(([model, value]) => [words[model], [Math.exp(value).toPrecision(2)]]),
    )),
    heardText(trial),
    bestUtterances(trial, objects),
  ].flat(Infinity);
}
