const byId = (id) => document.getElementById(id);
const naturally = new Intl.Collator("en", { numeric: true }).compare;

// Children are appended as nodes or as text, never parsed, so users' text stays text.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity));
  return node;
}

// Every filter lives in the address, so Back, a reload and a copied link all restore it.
const setting = (name) => new URLSearchParams(location.search).get(name) ?? "";

function remember(settings) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(settings)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
}

function onArrival(restore) {
  restore();
  for (const event of ["popstate", "pageshow"]) addEventListener(event, restore);
}
