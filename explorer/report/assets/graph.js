// Draws a graph that was laid out beforehand. Only the parts near the view become elements.

const TEXT_ZOOM = 0.45;
const OPENING_ZOOM = 0.75;
const ZOOM_STEP = 1.25;
const CODE_TOP = cssPixels("title_height") + cssPixels("padding");

// A step that changed nothing shows the graph of the one before, which is then stale.
function blocksOf(graph) {
  return graph.blocks.map(([index, left, top, right, bottom]) => {
    const [title, mark, note, lines] = content.blocks[index];
    const marks = graph.stale && mark !== "unreached" ? { mark: "", note: "" } : { mark, note };
    return { title, lines, left, top, right, bottom, ...marks };
  });
}

function placed(element, left, top, right, bottom) {
  Object.assign(element.style, { left: `${left}px`, top: `${top}px` });
  if (right !== undefined) {
    Object.assign(element.style, { width: `${right - left}px`, height: `${bottom - top}px` });
  }
  return element;
}

function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

class GraphView {
  constructor(element) {
    this.element = element;
    this.extent = element.querySelector(".extent");
    this.scene = element.querySelector(".scene");
    this.zoom = 1;
    element.addEventListener("scroll", () => this.scrolled());
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const { left, top } = element.getBoundingClientRect();
      this.zoomBy(ZOOM_STEP ** (-event.deltaY / 100), event.clientX - left, event.clientY - top);
    });
    element.addEventListener("mousemove", (event) => {
      const grabbed = event.buttons && event.target !== element && !event.target.closest(".line");
      if (grabbed) element.scrollBy(-event.movementX, -event.movementY);
    });
    document.addEventListener("selected", () => this.reveal());
    new ResizeObserver(() => this.graph && this.draw()).observe(element);
  }

  // A block in view keeps its place on screen if the new graph has it too.
  show(graph) {
    const anchor = this.graph && this.blocks.find((block) => block.bottom > this.area().top);
    const pixel = anchor && this.toView((anchor.left + anchor.right) / 2, anchor.top);
    const isFirst = !this.graph;
    this.graph = graph;
    this.blocks = blocksOf(graph);
    const [left, , right] = graph.bounds;
    const widthFits = this.element.clientWidth / (right - left + 16);
    if (isFirst) this.zoom = Math.max(OPENING_ZOOM, Math.min(1, widthFits));
    const twin = anchor && this.blocks.find((block) => block.title === anchor.title);
    if (twin) this.pin((twin.left + twin.right) / 2, twin.top, ...pixel);
    else this.pin(0, 0, this.element.clientWidth / 2, 0);
    this.reveal();
  }

  reveal() {
    for (const block of selection.addresses.length + selection.values.length ? this.blocks : []) {
      const number = block.lines.findIndex((index) => isSelected(lineAt(index)));
      if (number < 0) continue;
      const area = this.area();
      const [x, y] = [(block.left + block.right) / 2, block.top + CODE_TOP + number * LINE_HEIGHT];
      if (y < area.top || y > area.bottom || x < area.left || x > area.right) {
        this.pin(x, y, this.element.clientWidth / 2, this.element.clientHeight / 2);
      }
      break;
    }
    this.draw();
  }

  zoomBy(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const { left, top } = this.area();
    const point = [left + x / this.zoom, top + y / this.zoom];
    this.zoom = Math.max(this.fittingZoom(), Math.min(3, this.zoom * factor));
    this.pin(...point, x, y);
    this.draw();
  }

  fittingZoom() {
    const [left, top, right, bottom] = this.graph.bounds;
    const { clientWidth, clientHeight } = this.element;
    return Math.min(1, clientWidth / (right - left), clientHeight / (bottom - top));
  }

  // Sizes the scrolled area, and scrolls a point of the graph to a pixel of the view.
  pin(x, y, pixelX, pixelY) {
    const [left, , right, bottom] = this.graph.bounds;
    const { zoom, element } = this;
    const width = Math.max((right - left) * zoom, element.clientWidth - 16);
    this.originX = width / 2 - ((left + right) / 2) * zoom;
    Object.assign(this.extent.style, { width: `${width}px`, height: `${bottom * zoom}px` });
    this.scene.style.transform = `translateX(${this.originX}px) scale(${zoom})`;
    element.scrollTo(this.originX + x * zoom - pixelX, y * zoom - pixelY);
  }

  toView(x, y) {
    const { left, top } = this.area();
    return [(x - left) * this.zoom, (y - top) * this.zoom];
  }

  area() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.element;
    const [left, top] = [(scrollLeft - this.originX) / this.zoom, scrollTop / this.zoom];
    const [right, bottom] = [left + clientWidth / this.zoom, top + clientHeight / this.zoom];
    return { left, top, right, bottom };
  }

  scrolled() {
    const { top, bottom } = this.area();
    if (top < this.drawn.top || bottom > this.drawn.bottom) this.draw();
  }

  draw() {
    const area = this.area();
    const spare = area.bottom - area.top;
    const drawn = (this.drawn = { top: area.top - spare, bottom: area.bottom + spare });
    const near = (top, bottom) => bottom > drawn.top && top < drawn.bottom;
    const parts = document.createDocumentFragment();
    for (const [title, isLoop, ...rect] of this.graph.regions) {
      if (!near(rect[1], rect[3])) continue;
      parts.append(placed(make("div", isLoop ? "region loop" : "region", title), ...rect));
    }
    const lines = parts.appendChild(svgElement("svg", { width: 1, height: 1 }));
    for (const [kind, back, badge, detail, route] of this.graph.edges) {
      const ys = route.filter((_, n) => n % 2);
      if (!near(Math.min(...ys), Math.max(...ys))) continue;
      const style = back ? `${kind} back` : kind;
      lines.append(this.edgeElement(style, route));
      if (badge && this.zoom >= TEXT_ZOOM) {
        const label = placed(make("div", `badge ${style}`, badge), ...route.slice(0, 2));
        parts.appendChild(label).title = detail;
      }
    }
    for (const block of this.blocks) {
      if (near(block.top, block.bottom)) parts.append(this.blockElement(block));
    }
    this.scene.replaceChildren(parts);
  }

  edgeElement(style, route) {
    const [x, y] = route.slice(-2);
    return svgElement(
      "g",
      { class: style },
      svgElement("path", { d: `M${route.slice(0, -1)} ${y - 8}` }),
      svgElement("polygon", { points: [x, y, x - 4, y - 8, x + 4, y - 8] }),
    );
  }

  blockElement({ title, mark, note, lines, left, top, right, bottom }) {
    const heading = make("h2", "", make("b", "", title), note || mark);
    const element = placed(make("div", `block ${mark}`, heading), left, top, right, bottom);
    if (this.zoom < TEXT_ZOOM) return element;
    const rowAt = (y) => Math.max(0, Math.floor((y - top - CODE_TOP) / LINE_HEIGHT));
    const first = rowAt(this.drawn.top);
    element.appendChild(make("div")).style.height = `${first * LINE_HEIGHT}px`;
    for (const line of lines.slice(first, rowAt(this.drawn.bottom) + 1).map(lineAt)) {
      const shown = this.graph.stale ? { ...line, mark: "" } : line;
      const row = element.appendChild(lineElement(shown, this.graph.language));
      row.onmouseenter = () => (row.title = row.scrollWidth > row.clientWidth ? line.text : "");
    }
    return element;
  }
}
