// Timelines, the filter, relative times and the theme. A timeline's text only ever becomes text nodes.
"use strict";

const schoolBoard = (() => {
  const MOST_FOUND = 100;
  const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;
  const UNITS = [["year", 31536000], ["month", 2592000], ["day", 86400], ["hour", 3600], ["minute", 60]];
  const relative = new Intl.RelativeTimeFormat("en");
  const timelines = new Map();
  const loads = new Map();
  const lifted = new Map(); // the rows that a number put first, each with a marker where it belongs
  const byId = (id) => document.getElementById(id);
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

  // The page lets nothing else set a script's address or parse markup.
  const rules = {
    createScriptURL: (name) => `board-details/${name.replace(/[^0-9a-f]/g, "")}.js`,
    createHTML: (rowsOfThisPage) => rowsOfThisPage,
  };
  const policy = window.trustedTypes?.createPolicy("board", rules) ?? rules;

  function make(name, classes, ...children) {
    const element = document.createElement(name);
    element.className = classes;
    for (const child of children.flat().filter(Boolean)) {
      element.append(typeof child === "string" ? child.replace(CONTROLS, "") : child);
    }
    return element;
  }

  const some = (name, classes, text) => text && make(name, classes, text);
  const tag = (word) => make("span", `tag ${word.replace(/\W/g, "_")}`, word.replace("_", " "));
  const fold = (title, body) => body && make("details", "", make("summary", "", title), body);
  const lasting = (seconds) => (seconds < 90 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${Math.round(seconds / 60)} min`);

  function ago(stamp) {
    const seconds = (Date.parse(stamp) - Date.now()) / 1000;
    const [unit, size] = UNITS.find((each) => Math.abs(seconds) >= each[1]) ?? [];
    return unit ? relative.format(Math.trunc(seconds / size), unit) : "just now";
  }

  function block(lines) {
    const element = make("pre", "", lines);
    element.tabIndex = 0; // it scrolls, so the keyboard must reach it
    return element;
  }

  function diff(text) {
    const kinds = [[/^(diff |--- |\+\+\+ )/, "file"], [/^@@/, "hunk"], [/^\+/, "added"], [/^-/, "removed"]];
    const kind = (line) => kinds.find(([start]) => start.test(line))?.[1] ?? "";
    return block(text.trimEnd().split("\n").map((line) => make("span", kind(line), line || " ")));
  }

  function item([word, text, place, remark, output]) {
    const head = make("p", "row", tag(word), some("code", "", place), make("span", "", text), some("span", "soft", remark));
    return make("div", "item", head, fold("Output", output && block(output)));
  }

  function step(name, word, remark, ...body) {
    const head = make("p", "row", make("b", "", name), word && tag(word), some("span", "soft", remark));
    return make("li", word ?? "", head, ...body);
  }

  function ran({ seconds, sandbox }) {
    const where = { none: "with no sandbox", host: "on the host", "": "" }[sandbox] ?? `in ${sandbox}`;
    return `${lasting(seconds)} ${where}`;
  }

  function attempt({ work, gate, review, words = {}, ...facts }) {
    const trajectory = words.steps?.length && block(words.steps.map(([kind, text]) => make("span", kind, text)));
    const ending = work?.ending === "done" ? "says_done" : work?.ending; // a claim, so it is not shown as a success
    const gone = words.paths && !words.diff && make("p", "soft", "The diff is no longer kept.");
    const timeline = make("ol", "timeline",
      step("Routed", null, facts.routed, some("p", "", words.why)),
      work && step("Work", ending, ran(work), some("p", "prose", words.message && `“${words.message}”`),
        (words.notes ?? []).map((note) => make("p", "soft", note)),
        fold("Report (unverified)", some("p", "prose", words.report)),
        fold(`Diff of ${words.paths}`, words.diff && diff(words.diff)), gone, fold("Last steps", trajectory)),
      gate && step("Gate", gate.verdict, ran(gate), make("p", "", gate.tally), (words.evidence ?? []).map(item)),
      review && step("Review", review.status, review.tally, (words.findings ?? []).map(item), some("p", "soft", words.entire)),
      facts.interrupted && step("Interrupted", facts.interrupted, ""));
    const took = lasting((Date.parse(facts.ended) - Date.parse(facts.started)) / 1000);
    const figures = [ago(facts.ended), took, facts.cost, facts.score !== null && `score ${facts.score}`];
    const head = make("h4", "row", `Attempt ${facts.number}: ${facts.student}`, tag(facts.outcome),
      make("span", "soft", figures.filter(Boolean).join(" · ")));
    return make("article", "attempt", head, some("p", "", words.summary), timeline);
  }

  function detail(task) {
    const links = task.links.map(([name, href]) => Object.assign(make("a", "", name), { href }));
    return [
      (links.length || task.branch) && make("p", "row", links, some("code", "", task.branch)),
      fold("The issue", some("p", "prose", task.issue)),
      ...(task.guidance ?? []).map(([by, text]) => make("p", "prose", make("b", "", `${by}: `), text)),
      some("p", "", task.approved),
      ...(task.attempts.length ? task.attempts.map(attempt) : [make("p", "soft", "No attempt has ended yet.")]),
    ];
  }

  function load(name) {
    if (!loads.has(name)) {
      const script = Object.assign(document.createElement("script"), { src: policy.createScriptURL(name) });
      loads.set(name, new Promise((done) => { script.onload = script.onerror = done; }));
      document.head.append(script);
    }
    return loads.get(name);
  }

  async function fill(row) {
    await load(row.dataset.file);
    const task = timelines.get(row.id.slice("t-".length));
    const missing = "The timeline is missing. Reload the page, or unpack the whole artifact beside index.html.";
    if (!row.querySelector(".detail")) row.append(make("div", "detail", task ? detail(task) : missing));
  }

  // Old rows wait in the page as text, already escaped by the build.
  function unfold(sleeping) {
    const { body } = new DOMParser().parseFromString(policy.createHTML(sleeping.textContent), "text/html");
    const rows = [...body.children];
    relate(all("time", body));
    sleeping.replaceWith(...rows);
    return rows;
  }

  function search(words) {
    const text = (row) => [row.closest(".group").id, row.firstChild.textContent, ...all("i", row).map((dot) => dot.title)];
    const matches = (row) => words.every((word) => (row.searched ??= text(row).join(" ").toLowerCase()).includes(word));
    const plain = words.join(" ").match(/[\p{L}\p{N}]+/gu) ?? []; // what escaping leaves as it is
    const found = [];
    for (const part of all(".task, .more > noscript")) {
      if (found.length > MOST_FOUND) break;
      if (part.matches(".task")) found.push(...[part].filter(matches));
      else {
        part.searched ??= `${part.closest(".group").id} ${part.textContent}`.toLowerCase();
        if (plain.every((word) => part.searched.includes(word))) found.push(...unfold(part).filter(matches));
      }
    }
    return found;
  }

  function numbered(text) {
    const number = text.match(/^\s*(?:issue|pr)?[\s#-]*(\d+)\s*$/i)?.[1];
    if (!number) return [];
    const has = new RegExp(`data-numbers="(\\d+ )?${number}[ "]`);
    all(".more > noscript").filter((part) => has.test(part.textContent)).forEach(unfold);
    return all(`.task[data-numbers~="${number}"]`);
  }

  function lift(rows) {
    for (const row of rows) {
      lifted.set(row, document.createComment(""));
      row.replaceWith(lifted.get(row));
    }
    byId("numbered").append(...rows);
    byId("numbered").hidden = !rows.length;
  }

  function filter() {
    for (const [row, marker] of lifted) marker.replaceWith(row);
    lifted.clear();
    const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
    const active = words.length > 0;
    const first = numbered(byId("filter").value);
    const found = [...new Set([...first, ...(active ? search(words) : [])])];
    const shown = new Set(found.slice(0, MOST_FOUND));
    lift(first);
    for (const row of all(".task")) row.hidden = active && !shown.has(row);
    for (const part of all("#tasks .more, #tasks .group")) part.hidden = active && !part.querySelector(".task:not([hidden])");
    for (const more of all("#tasks .more")) {
      more.firstChild.hidden = active;
      more.open = active && !more.hidden;
    }
    const said = found.length > MOST_FOUND ? `The first ${MOST_FOUND} matches are shown.` : `Matching tasks: ${found.length}`;
    byId("found").textContent = active ? said : "";
  }

  function reveal(hash) {
    if (!hash.startsWith("#t-")) return;
    const id = hash.slice(1);
    all(".more > noscript").filter((part) => part.textContent.includes(`id="${id}"`)).forEach(unfold);
    const row = byId(id);
    if (!row) return;
    if (row.hidden) {
      byId("filter").value = "";
      filter();
    }
    for (let part = row; part; part = part.parentNode.closest("details")) part.open = true;
    row.scrollIntoView();
    row.firstChild.focus();
  }

  // The address names the task that was opened last, and each entry of the history remembers its filter.
  function record(how, hash) {
    history[how]({ filter: byId("filter").value }, "", location.pathname + location.search + hash);
  }

  function forgetUnseen() {
    const named = location.hash.startsWith("#t-") && byId(location.hash.slice(1));
    const other = document.querySelector(".task[open]:not([hidden])");
    record("replaceState", named && (named.hidden || !named.open) ? (other ? `#${other.id}` : "") : location.hash);
  }

  function arrive() {
    byId("filter").value = history.state?.filter ?? byId("filter").value;
    filter();
    reveal(location.hash);
    record("replaceState", location.hash);
  }

  function follow(event) {
    const hash = event.target.closest("a")?.getAttribute("href");
    if (hash === location.hash) reveal(hash); // the browser reports no move
  }

  function showAge() {
    const day = byId("day");
    day.dataset.day ??= day.textContent;
    day.textContent = day.dataset.day === new Date().toISOString().slice(0, 10) ? "Today" : day.dataset.day;
    byId("stale").hidden = Date.now() - Date.parse(byId("stale").querySelector("time").dateTime) < 86400000;
    relate(all("time"));
  }

  function offerTheme(button) {
    let dark = matchMedia("(prefers-color-scheme: dark)").matches;
    const offer = () => Object.assign(button, { hidden: false, textContent: dark ? "Light" : "Dark" });
    offer().addEventListener("click", () => {
      dark = !dark;
      document.documentElement.dataset.theme = dark ? "dark" : "light";
      offer();
    });
  }

  function relate(times) {
    for (const time of times) [time.title, time.textContent] = [time.title || time.textContent, ago(time.dateTime)];
  }

  function opened({ target }) {
    if (target.matches(".task[open]")) {
      fill(target);
      if (location.hash !== `#${target.id}`) record("pushState", `#${target.id}`);
    } else if (target.matches(".task")) forgetUnseen();
    if (target.matches(".more[open]")) all("noscript", target).forEach(unfold);
  }

  showAge();
  setInterval(showAge, 60000); // a page may stay open for days
  offerTheme(byId("theme"));
  byId("filter").hidden = !document.querySelector(".task");
  byId("filter").addEventListener("input", () => {
    filter();
    forgetUnseen();
  });
  document.addEventListener("toggle", opened, true);
  document.addEventListener("click", follow);
  window.addEventListener("popstate", arrive);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("filter") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    byId("filter").focus();
  });
  arrive();

  return { receive: (tasks) => Object.entries(tasks).forEach(([key, task]) => timelines.set(key, task)) };
})();
