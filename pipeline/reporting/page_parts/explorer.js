// The list of trials: its filters, its pages, and which trial is open.
const PAGE_SIZE = 20;
const LINK = "#trial=";
let matches = trials;
let shown = null;

const linkTo = (trial) => LINK + encodeURIComponent(trial.id);
const linked = () => new URLSearchParams(location.hash.slice(1)).get("trial");
const pageOf = (trial) => Math.floor(matches.indexOf(trial) / PAGE_SIZE) + 1; // 0 if filtered out

trials.sort((a, b) => naturally(a.id, b.id));
for (const trial of trials) {
  if (trial.game) {
    trial.game.utterances = trial.game.utterances.map(([said, GP, IP, bestGP, bestIP]) => (
      { said, GP, IP, best: { GP: bestGP, IP: bestIP } }
    ));
  }
  trial.disagree = trial.game?.utterances.some(({ best }) => best.GP !== best.IP) ?? false;
  trial.searchable = [trial.id, trial.condition, trial.text, spell(trial.said)].join(" ").toLowerCase();
}

function filter() {
  const [domain, onlyDisagreements] = [byId("domain").value, byId("disagree").checked];
  const terms = byId("search").value.toLowerCase().split(/\s+/);
  matches = trials.filter((trial) => (
    (trial.disagree || !onlyDisagreements) && (!domain || trial.domain === domain)
    && terms.every((term) => trial.searchable.includes(term))
  ));
}

function turnTo(wanted) {
  const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
  const page = Math.min(Math.max(wanted, 1), pages);
  const entry = (trial) => element("li", {}, element(
    "a", { href: linkTo(trial), "aria-current": trial === shown },
    trial.id, element("small", {}, trial.text || spell(trial.said)),
  ));
  byId("count").textContent = `${matches.length} of ${trials.length} trials, page ${page} of ${pages}`;
  byId("trials").replaceChildren(...matches.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(entry));
  for (const [id, other] of [["previous", page - 1], ["next", page + 1]]) {
    byId(id).disabled = other < 1 || other > pages;
    byId(id).onclick = () => {
      remember({ page: other });
      turnTo(other);
    };
  }
}

function show(trial) {
  const back = element("button", { type: "button", class: "control" }, "Back to the list");
  back.addEventListener("click", () => (
    byId("trials").querySelector("[aria-current=true]") ?? byId("search")
  ).focus());
  shown = trial;
  byId("trial").replaceChildren(...(trial
    ? [element("h3", {}, element("a", { href: linkTo(trial) }, trial.id)), ...trialView(trial)]
    : [element("p", {}, `This report has no trial ${linked()}.`)]
  ), element("p", {}, back));
}

function restore() {
  byId("search").value = setting("search");
  byId("domain").value = trials.some(({ domain }) => domain === setting("domain")) ? setting("domain") : "";
  byId("disagree").checked = Boolean(setting("disagree"));
  filter();
  show(linked() === null ? shown ?? matches[0] ?? trials[0] : trials.find(({ id }) => id === linked()));
  turnTo(Number(setting("page")) || pageOf(shown));
}

function goToTrial() {
  if (linked() === null) return;
  byId("trial").focus({ preventScroll: true });
  byId("trial").scrollIntoView();
}

const domains = new Set(trials.map((trial) => trial.domain));
for (const domain of domains) byId("domain").append(new Option(domain));
byId("domain").closest("label").hidden = domains.size < 2;
byId("disagree").closest("label").hidden = !trials.some((trial) => trial.game);

byId("filters").addEventListener("input", () => {
  remember({ disagree: "", ...Object.fromEntries(new FormData(byId("filters"))), page: 1 });
  filter();
  turnTo(1);
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
// The open trial's link changes no address, so nothing else would bring it into view.
byId("trials").addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && goToTrial());
addEventListener("hashchange", () => {
  if (linked() !== null) remember({ page: "" }); // the list then shows this trial's page
  restore();
  goToTrial();
});
addEventListener("load", goToTrial); // only then do the figures above have their height
onArrival(restore);
