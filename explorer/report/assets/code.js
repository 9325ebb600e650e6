// Lines of code: their highlighting, the selection, and a list that makes only the rows in view.

const byId = (id) => document.getElementById(id);
const cssPixels = (name) =>
  parseFloat(getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
const LINE_HEIGHT = cssPixels("line_height");

let content;
let selection = { values: [], addresses: [] };

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function lineAt(index) {
  const [text, value, addresses, mark, execDepth] = content.lines[index];
  return { text: content.texts[text], value, addresses, mark, execDepth };
}

// Ids are exact, so addresses count only where either side has no id.
function isSelected(line) {
  if (selection.values.length && line.value != null) return selection.values.includes(line.value);
  return Boolean(line.addresses?.some((address) => selection.addresses.includes(address)));
}

const scanners = new Map();

function highlighted(text, language) {
  const rules = content.rules[language];
  if (!scanners.has(language)) {
    scanners.set(language, new RegExp(rules.map(([pattern]) => `(${pattern})`).join("|"), "g"));
  }
  const pieces = [];
  let position = 0;
  for (const match of text.matchAll(scanners.get(language))) {
    const [, style] = rules[match.findIndex((group, n) => n && group !== undefined) - 1];
    pieces.push(text.slice(position, match.index), make("span", `t-${style}`, match[0]));
    position = match.index + match[0].length;
  }
  return [...pieces, text.slice(position)];
}

function select(chosen) {
  selection = chosen;
  document.dispatchEvent(new Event("selected"));
}

// A line with no addresses is a heading or a remark, and is neither highlighted nor selectable.
function lineElement(line, language) {
  const element = make("div", isSelected(line) ? "line selected" : "line");
  if (line.mark) element.dataset.mark = line.mark;
  for (let depth = 0; depth < line.execDepth; depth++) element.append(make("u"));
  if (line.addresses) {
    element.classList.add("code");
    element.append(...highlighted(line.text, language));
    element.onclick = () => {
      const values = line.value === null ? [] : [line.value];
      if (getSelection().isCollapsed) select({ values, addresses: line.addresses });
    };
  } else {
    element.append(line.text);
  }
  if (line.reason) element.append(make("i", "", line.reason));
  return element;
}

class Rows {
  static SPARE = 100;

  constructor(element) {
    this.element = element;
    this.lines = [];
    element.addEventListener("scroll", () => this.scrolled());
    document.addEventListener("selected", () => this.reveal());
    new ResizeObserver(() => this.draw()).observe(element);
  }

  show(lines, language) {
    Object.assign(this, { lines, language });
    this.draw();
    this.element.scrollTop = 0;
    this.reveal();
  }

  // Several lines can be selected. While any is in view, such as the one just clicked, none moves.
  reveal() {
    const { element } = this;
    const [top, height] = [element.scrollTop / LINE_HEIGHT, element.clientHeight / LINE_HEIGHT];
    const first = this.lines.findIndex(isSelected);
    if (first >= 0 && !this.lines.slice(top, Math.ceil(top + height)).some(isSelected)) {
      element.scrollTop = (first - height / 2) * LINE_HEIGHT;
    }
    this.draw();
  }

  scrolled() {
    if (Math.abs(this.element.scrollTop - this.drawnAt) > Rows.SPARE * LINE_HEIGHT) this.draw();
  }

  draw() {
    const { scrollTop, clientHeight, firstElementChild: body } = this.element;
    const top = Math.min(Math.floor(scrollTop / LINE_HEIGHT), this.lines.length);
    const first = Math.max(0, top - Rows.SPARE - 1);
    const shown = this.lines.slice(first, top + clientHeight / LINE_HEIGHT + Rows.SPARE + 2);
    body.style.height = `${this.lines.length * LINE_HEIGHT}px`;
    body.style.paddingTop = `${first * LINE_HEIGHT}px`;
    body.replaceChildren(...shown.map((line) => lineElement(line, this.language)));
    this.drawnAt = scrollTop;
  }
}
