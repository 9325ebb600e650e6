// Ties the panes together. The address's fragment holds what is shown, so a link can name a step.

const rows = new Rows(byId("rows"));
const graphView = new GraphView(byId("graph"));
const stepButtons = [...byId("steps").children];
const shown = { step: "", graph: "IR", code: "Changes", table: "Descriptors" };
let explained = null;

async function readContent() {
  const text = byId("content").textContent;
  if (text.startsWith("{")) return JSON.parse(text);
  const raw = atob(text);
  const bytes = new Uint8Array(raw.length).map((_, n) => raw.charCodeAt(n));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const stepIndex = () => Math.max(0, content.steps.findIndex((step) => step.name === shown.step));
const currentStep = () => content.steps[stepIndex()];
const remark = (text) => ({ text, mark: "gap" });

function irGraph() {
  const latest = content.steps.slice(0, stepIndex() + 1).findLast((step) => step.graph);
  return { ...latest.graph, stale: latest !== currentStep() };
}

function listing(graph, blocks = blocksOf(graph)) {
  return blocks.flatMap(({ title, mark, lines }) => [
    { text: mark === "unreached" ? `${title}  (unreached)` : title, mark: "block" },
    ...lines.map(lineAt).map((line) => (graph.stale ? { ...line, mark: "" } : line)),
  ]);
}

function changes(step) {
  if (step.failure) return step.failure.split("\n").map((text) => ({ text }));
  if (!stepIndex()) return listing(step.graph);
  if (!step.changes.length) return [remark("This pass changed no instruction.")];
  return step.changes.map(([mark, line, reason]) =>
    typeof line === "string"
      ? { mark, text: line }
      : { ...lineAt(line), mark, reason: content.texts[reason] },
  );
}

function declined(step) {
  const lines = new Map(listing(irGraph()).map((line) => [line.value, line]));
  return step.declined.map(([reason, value]) => ({
    ...(lines.get(value) ?? { text: `%${value}` }),
    mark: "",
    reason: content.texts[reason],
  }));
}

function guestListing() {
  const blocks = blocksOf(content.guest).sort((one, other) => one.title - other.title);
  return listing(content.guest, blocks);
}

// Each gives its lines and their language.
function codeTabs() {
  const step = currentStep();
  const { guest, glsl } = content;
  return {
    Changes: () => [changes(step), "ir"],
    IR: () => [listing(irGraph()), "ir"],
    ...(guest && { Guest: () => [guestListing(), guest.language] }),
    GLSL: () => [glsl.map(lineAt), "glsl"],
    ...(explained && { Trace: () => [explained, "ir"] }),
    ...(step.declined.length && { Declined: () => [declined(step), "ir"] }),
  };
}

// Draws the tabs of a pane, and returns what the chosen one stands for.
function chooseTab(pane, tabs, label = (name) => name) {
  const names = Object.keys(tabs);
  const chosen = names.includes(shown[pane]) ? shown[pane] : names[0];
  const buttons = names.map((name) => {
    const button = make("button", "", label(name));
    button.ariaPressed = name === chosen;
    button.onclick = () => {
      go({ [pane]: name });
      byId(`${pane}-tabs`).querySelector("[aria-pressed=true]").focus();
    };
    return button;
  });
  byId(`${pane}-tabs`).replaceChildren(...buttons);
  return tabs[chosen];
}

function showGraph() {
  const tabs = { IR: irGraph, ...(content.guest && { Guest: () => content.guest }) };
  graphView.show(chooseTab("graph", tabs, (name) => `${name} flow`)());
}

function showCode() {
  const [lines, language] = chooseTab("code", codeTabs())();
  const wanted = byId("filter").value.toLowerCase();
  const matches = (line) => `${line.text} ${line.reason ?? ""}`.toLowerCase().includes(wanted);
  rows.show(wanted ? lines.filter(matches) : lines, language);
}

function showTable() {
  const tables = currentStep().tables;
  const table = chooseTab("table", tables, (name) => `${name} (${tables[name].rows.length})`);
  const body = table.rows.map(({ cells, tone, values, addresses, trace }) => {
    const row = make("tr", tone, ...cells.map((cell) => make("td", "", cell)));
    row.onclick = () => {
      explained = trace?.length ? trace : null;
      if (explained) go({ code: "Trace" });
      else showCode();
      select({ values, addresses });
    };
    return row;
  });
  const head = make("tr", "", ...table.columns.map((name) => make("th", "", name)));
  byId("table").replaceChildren(
    body.length ? make("table", "", head, ...body) : make("p", "", "None at this step."),
  );
}

function showStep() {
  const step = currentStep();
  stepButtons.forEach((button, index) => (button.ariaPressed = index === stepIndex()));
  stepButtons[stepIndex()].scrollIntoView({ block: "nearest" });
  byId("summary").replaceChildren(make("b", "", step.name), ` ${step.summary}`);
  showGraph();
  showCode();
  showTable();
}

function go(changed) {
  Object.assign(shown, changed);
  history.replaceState(null, "", `#${new URLSearchParams(shown)}`);
  const draw = { step: showStep, graph: showGraph, code: showCode, table: showTable };
  draw[Object.keys(changed)[0]]();
}

function followLink() {
  const failed = content.steps.find((step) => step.failure);
  const first = failed ?? content.steps.findLast((step) => step.graph);
  const linked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  Object.assign(shown, { step: first.name }, linked);
  showStep();
}

function listen() {
  for (const [index, { name }] of content.steps.entries()) {
    stepButtons[index].onclick = () => go({ step: name });
  }
  document.addEventListener("keydown", (event) => {
    const inList = event.target.closest("#steps") || event.target === document.body;
    const moves = { "[": -1, "]": 1, ...(inList && { ArrowUp: -1, ArrowDown: 1 }) };
    const step = event.target !== byId("filter") && content.steps[stepIndex() + moves[event.key]];
    if (!step || event.metaKey) return;
    event.preventDefault();
    go({ step: step.name });
  });
  byId("filter").oninput = showCode;
  byId("zoom-in").onclick = () => graphView.zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => graphView.zoomBy(1 / ZOOM_STEP);
  byId("fit").onclick = () => graphView.zoomBy(graphView.fittingZoom() / graphView.zoom);
  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
  };
  window.onhashchange = followLink;
}

const ready = readContent().then((read) => {
  content = read;
  listen();
  followLink();
});
