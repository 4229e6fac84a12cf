// Which part of the layout is on the screen. The layout is squeezed to the canvas, so that opening
// the details moves nothing to another row.

const MOST_ZOOM = 64;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Camera {
  constructor() {
    this.zoom = 1;
    this.centre = { x: 0.5, y: 0.5 }; // as shares of the layout
    this.screen = { width: 1, height: 1 };
    this.world = { width: 1, height: 1 };
  }

  project(box) {
    const { zoom, centre, screen, world } = this;
    return {
      x: ((box.x / world.width - centre.x) * zoom + 0.5) * screen.width,
      y: ((box.y / world.height - centre.y) * zoom + 0.5) * screen.height,
      width: (box.width / world.width) * zoom * screen.width,
      height: (box.height / world.height) * zoom * screen.height,
    };
  }

  sees({ x, y, width, height }) {
    return x + width >= 0 && y + height >= 0 && x <= this.screen.width && y <= this.screen.height;
  }

  look(x, y, zoom) {
    this.zoom = clamp(zoom, 1, MOST_ZOOM);
    const edge = 0.5 / this.zoom;
    this.centre = { x: clamp(x, edge, 1 - edge), y: clamp(y, edge, 1 - edge) };
  }

  pan(right, down) {
    const { zoom, centre, screen } = this;
    this.look(centre.x - right / screen.width / zoom, centre.y - down / screen.height / zoom, zoom);
  }

  // What is at the point of the screen stays there.
  zoomBy(factor, point = { x: this.screen.width / 2, y: this.screen.height / 2 }) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const shift = 1 / this.zoom - 1 / zoom;
    this.look(this.centre.x + (point.x / this.screen.width - 0.5) * shift,
      this.centre.y + (point.y / this.screen.height - 0.5) * shift, zoom);
  }

  // Shows all of the boxes with some room around them, at no more than `mostZoom`.
  frame(boxes, mostZoom) {
    const span = (start, size) => [
      Math.min(...boxes.map((box) => box[start])) / this.world[size],
      Math.max(...boxes.map((box) => box[start] + box[size])) / this.world[size],
    ];
    const [left, right] = span("x", "width");
    const [top, bottom] = span("y", "height");
    const zoom = Math.min(mostZoom, 0.72 / Math.max(right - left, bottom - top));
    this.look((left + right) / 2, (top + bottom) / 2, zoom);
  }
}
