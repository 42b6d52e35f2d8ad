// Accumulates the positions of content between two scans, since a captured frame can show any of them.
import { type Box, boxesOverlap, expandBox, getViewportBox, unionBoxes } from '../geometry';

export interface SweptArea {
  /** Cover every sampled position, and the path between them. */
  boxes: Box[];
  hasMoved: boolean;
}

const areBoxesEqual = (a: Box, b: Box | undefined): boolean =>
  a.left === b?.left && a.top === b.top && a.right === b.right && a.bottom === b.bottom;

export class Sweep<Key> {
  private areas = new Map<Key, SweptArea>();
  private latestSample = new Map<Key, Box[]>();

  /** `sample` has the current boxes of all content. */
  addSample(sample: Map<Key, Box[]>): void {
    this.latestSample = sample;
    for (const [key, boxes] of sample) this.addBoxes(key, boxes);
  }

  addBoxes(key: Key, boxes: Box[]): void {
    const area = this.areas.get(key);
    if (boxes.length === 0) return;
    if (!area) this.areas.set(key, { boxes, hasMoved: false });
    else if (area.boxes.length !== boxes.length || !boxes.every((box, index) => areBoxesEqual(box, area.boxes[index])))
      this.areas.set(key, { boxes: [[...area.boxes, ...boxes].reduce(unionBoxes)], hasMoved: true });
  }

  getBoxes(key: Key): Box[] {
    return this.areas.get(key)?.boxes ?? [];
  }

  /** Returns the areas since the previous call, in the order of the latest sample, which starts the next interval. */
  takeAreas(): Map<Key, SweptArea> {
    const areas = new Map<Key, SweptArea>();
    for (const key of [...this.latestSample.keys(), ...this.areas.keys()]) {
      const area = this.areas.get(key);
      if (area) areas.set(key, area);
    }
    this.areas = new Map();
    this.addSample(this.latestSample);
    return areas;
  }
}

/** A gap between two rendered frames in which the compositor can scroll past content that no sample has. */
const LONG_FRAME_MS = 100;
const SCROLL_EVENTS = ['scroll', 'wheel', 'touchmove'];

/** Detects scrolling that the compositor runs, during which a frame can show any nearby scroll offset. */
export class ScrollMonitor {
  private readonly offsets = new WeakMap<EventTarget, { x: number; y: number; frameNumber: number }>();
  private axes = { x: false, y: false };
  private frameNumber = 0;
  private hasEvent = false;
  private hasJumped = false;
  private hasSkippedContent = false;

  listen(root: EventTarget, signal: AbortSignal): void {
    for (const type of SCROLL_EVENTS)
      root.addEventListener(type, this.handleEvent, { capture: true, passive: true, signal });
  }

  private readonly handleEvent = (event: Event): void => {
    this.hasEvent = true;
    if (event.type !== 'scroll') {
      this.axes.x ||= !(event instanceof WheelEvent) || event.deltaX !== 0;
      this.axes.y ||= !(event instanceof WheelEvent) || event.deltaY !== 0;
      return;
    }
    const target = event.target ?? document;
    const [x, y] = target instanceof Element ? [target.scrollLeft, target.scrollTop] : [scrollX, scrollY];
    const previous = this.offsets.get(target) ?? { x: 0, y: 0, frameNumber: -Infinity };
    this.offsets.set(target, { x, y, frameNumber: this.frameNumber });
    this.hasJumped ||= Math.abs(x - previous.x) > innerWidth / 2 || Math.abs(y - previous.y) > innerHeight / 2;
    // A single event is an instant scroll, which the main thread makes.
    if (this.frameNumber - previous.frameNumber > 2) return;
    this.axes.x ||= x !== previous.x;
    this.axes.y ||= y !== previous.y;
  };

  /** Call for each rendered frame, `intervalMs` after the previous one. Returns whether there was scrolling. */
  finishFrame(intervalMs: number): boolean {
    const { hasEvent } = this;
    this.hasSkippedContent ||= this.hasJumped && intervalMs > LONG_FRAME_MS;
    this.frameNumber++;
    this.hasEvent = this.hasJumped = false;
    return hasEvent;
  }

  /** Describes the scrolling since the previous call. `extendBox` returns all that it can have moved a box to. */
  takeScrolling(): { extendBox: (box: Box) => Box; hasSkippedContent: boolean } {
    const { axes, hasSkippedContent } = this;
    [this.axes, this.hasSkippedContent] = [{ x: false, y: false }, false];
    const area = expandBox(getViewportBox(), innerWidth / 2, innerHeight / 2);
    const extendBox = (box: Box): Box =>
      boxesOverlap(box, area) ? expandBox(box, axes.x ? 2 * innerWidth : 0, axes.y ? 2 * innerHeight : 0) : box;
    return { extendBox, hasSkippedContent };
  }
}
