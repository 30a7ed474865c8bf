"use strict";
// The report is whole without this script, which adds the filters, opening by link and the theme switch.

const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

const searchable = new Map();

// textOf returns all by which a case can be found, in lower case.
function textOf(item) {
  if (!searchable.has(item)) {
    const parts = item.querySelectorAll(".name > *, .text, .why, .notes, code");
    const keywords = item.querySelector(".name").dataset.words ?? "";
    searchable.set(item, [keywords, ...Array.from(parts, (part) => part.textContent)].join("\n").toLowerCase());
  }
  return searchable.get(item);
}

// reveal opens the folded wordings of a case that hold all the words.
function reveal(item, words) {
  for (const fold of item.querySelectorAll("details")) {
    const text = fold.textContent.toLowerCase();
    fold.open = words.every((word) => text.includes(word));
  }
}

// nearness is 0 for a case of exactly that name, 1 if its name holds the query, and otherwise 2.
function nearness(item, query) {
  const name = item.querySelector(".name b").textContent.toLowerCase();
  return name === query ? 0 : name.includes(query) ? 1 : 2;
}

// filter shows those of the cases that match. They are given in the report's own order.
function filter(section, cases) {
  const form = section.querySelector("form");
  const query = form.querySelector("[type=search]").value.toLowerCase().trim();
  const words = query.split(/\s+/).filter(Boolean);
  const status = new FormData(form).get("status");
  let filteredOut = 0;
  for (const item of cases) {
    const hasStatus = !status || item.dataset.status.split(" ").includes(status);
    const matches = words.every((word) => textOf(item).includes(word));
    item.hidden = !hasStatus || !matches;
    if (words.length > 0 && matches && hasStatus) {
      reveal(item, words);
    } else if (words.length > 0 && matches) {
      filteredOut++;
    }
  }
  const shown = cases.filter((item) => !item.hidden);
  arrange(section, query ? shown.toSorted((a, b) => nearness(a, query) - nearness(b, query)) : shown);
  const count = shown.length < cases.length ? `${shown.length} of ${cases.length} cases match` : "";
  section.querySelector("[role=status]").textContent = count + (filteredOut ? `; the filter hides ${filteredOut} more` : "");
  section.querySelector(".matches button").hidden = !filteredOut;
}

// arrange puts the shown cases in that order, unless they are in it already.
function arrange(section, ordered) {
  const list = section.querySelector(".cases");
  const current = list.querySelectorAll(".case:not([hidden])");
  if (ordered.some((item, i) => item !== current[i])) {
    ordered.forEach((item) => list.append(item));
  }
}

for (const section of document.querySelectorAll("main > section")) {
  const form = section.querySelector("form");
  const cases = [...section.querySelectorAll(".case")];
  form.hidden = false;
  section.querySelector(".matches button").addEventListener("click", () => {
    form.querySelector("[name=status]").click();
  });
  form.addEventListener("input", () => filter(section, cases));
  form.addEventListener("submit", (event) => event.preventDefault());
  // A browser may fill the form again after a reload.
  addEventListener("pageshow", () => filter(section, cases));
}

// openLinked opens the case that the address names.
function openLinked() {
  const item = document.querySelector(".case:target");
  if (item) {
    item.hidden = false;
    item.open = true;
    item.scrollIntoView();
  }
}
addEventListener("hashchange", openLinked);
addEventListener("pageshow", openLinked);

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("[type=search]")) {
    event.preventDefault();
    document.querySelector("[type=search]").focus();
  }
});
