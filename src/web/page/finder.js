// The search box and its list of matches.

import { go, linkToPort } from "./address.js";
import { byId, element, show } from "./dom.js";
import { count } from "./format.js";
import { describe, search } from "./model.js";

const MOST_SHOWN = 10;

export function startFinder(currentModel) {
  const input = byId("search");
  const list = byId("matches");
  let matches = [];
  let active = 0;

  function close() {
    list.hidden = true;
    input.setAttribute("aria-expanded", false);
    input.removeAttribute("aria-activedescendant");
  }

  function choose({ node, port }) {
    close();
    go(linkToPort(node, port));
    byId("canvas").focus();
  }

  function option(match, at) {
    const pick = (event) => {
      event.preventDefault();
      choose(match);
    };
    const attributes = { id: `match-${at}`, role: "option", "aria-selected": String(at === active), onmousedown: pick };
    return element("li", attributes,
      match.node.name, match.port && `:${match.port}`, element("small", {}, describe(match.node)));
  }

  function open() {
    const rest = matches.length - MOST_SHOWN;
    show(list, matches.slice(0, MOST_SHOWN).map(option),
      rest > 0 && element("li", { class: "faint" }, `and ${count(rest)} more`),
      !matches.length && element("li", { class: "faint" }, "Nothing has that name, GUID or LID."));
    list.hidden = false;
    input.setAttribute("aria-expanded", true);
    input.setAttribute("aria-activedescendant", `match-${active}`);
  }

  function find() {
    matches = currentModel() ? search(currentModel(), input.value) : [];
    active = 0;
    (input.value.trim() ? open : close)();
  }

  input.addEventListener("input", find);
  input.addEventListener("focus", find);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const shown = Math.min(matches.length, MOST_SHOWN);
    const step = { ArrowDown: 1, ArrowUp: shown - 1 }[event.key];
    if (event.key === "Enter" && shown) choose(matches[active]);
    if (event.key === "Escape") input.blur();
    if (step === undefined || !shown) return;
    event.preventDefault();
    active = (active + step) % shown;
    open();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}
