// Samples the painted content in each rendered frame. A scan reports every position since the previous scan, so Rust
// can mask a captured frame that shows any of them.
import { type MaskScan, type MaskScanRequest, type ScanResult, type Span } from '../bindings';
import { findClosest, queryAll } from '../dom';
import { clearElementCaches } from '../element-cache';
import { type Box, boxesOverlap, expandBox, getViewportBox, intersectBoxes, toRect } from '../geometry';
import { getFrameOwner } from '../read/frames';
import { ChangeMonitor } from './change-monitor';
import { isElementCovered, measureSubtree } from './covered-elements';
import { getFrameBounds, mayShowDocument } from './frame-bounds';
import {
  POPUP_BOX,
  UNBOUNDED_BOX,
  containsBox,
  getElementBounds,
  isViewTransitionActive,
  updateAnimations,
} from './paint-bounds';
import {
  type PaintedText,
  type TextRange,
  getPaintedTexts,
  isTextCurrent,
  measureText,
  updateElementTexts,
} from './painted-text';
import { PassageQueue } from './passages';
import { RenderLoop } from './render-loop';
import { invalidateStyles, invalidateSubtreeStyles, memoizeUntilRestyle } from './style-cache';
import { Sweep, type SweptArea } from './sweep';
import { type PaintedContent, type PendingTextBox, buildTextBoxes, locateTextBoxes, recordPath } from './text-boxes';
import { ViewportWalker } from './viewport-walker';

const MASK_PADDING_PX = 3;
/** Italic and decorative glyphs extend beyond their boxes by up to this share of the line's height. */
const GLYPH_OVERFLOW_RATIO = 0.1;
const MAX_GLYPH_OVERFLOW_PX = 8;
/** Tracking stops at this queue length, to bound memory when nothing calls `scanMasks`, as in a background tab. */
const MAX_PENDING_PASSAGES = 2000;
/** After this long with no rendered frame, the compositor can be far ahead of the last sample. */
const MAX_SAMPLE_AGE_MS = 50;
/** A style can change unobserved, as by an assignment to a rule's property. */
const MAX_STYLE_AGE_MS = 250;
const RENDER_TIMEOUT_MS = 1000;
/** A frame is committed, activated and drawn before the third one after it can begin. */
const PIPELINE_DEPTH = 4;
const IMAGE_TAG_PATTERN = /^(img|svg|canvas|video|iframe|object|embed)$/;

/** What happened between two scans. */
interface Interval {
  masks: Box[];
  contentAreas: Map<PaintedContent, SweptArea>;
  textBoxes: PendingTextBox[] | undefined;
  extendBox: (box: Box) => Box;
  hadViewTransition: boolean;
}

class MaskTracker {
  private readonly monitor = new ChangeMonitor();
  private readonly walker = new ViewportWalker();
  private readonly passages = new PassageQueue();
  private readonly renderLoop = new RenderLoop((intervalMs) => this.handleRenderedFrame(intervalMs));
  private readonly contentSweep = new Sweep<PaintedContent>();
  private readonly maskSweep = new Sweep<unknown>();
  private readonly frameSweep = new Sweep<Element>();
  private readonly privateTexts = new Set<PaintedText>();
  private readonly coveredElements = new Set<Element>();
  private changedNodes = new Set<Node>();
  private selectors: string[] = [];
  private lastInterval: Interval | undefined;
  private isContentSampled = false;
  private lastRestyleTime = -Infinity;
  private hadViewTransition = false;
  /** A view transition's snapshot can have private content. At first it can be of the previous document. */
  private isSnapshotPrivate = true;
  private hasMasks = false;

  /** Reads an element's texts, once per restyle. Returns whether it is masked whole. */
  private readonly inspectElement = memoizeUntilRestyle((element) => {
    const isCovered = isElementCovered(element);
    if (updateElementTexts(element, isCovered)) this.changedNodes.add(element);
    if (isCovered) this.coveredElements.add(element);
    else this.coveredElements.delete(element);
    return isCovered;
  });

  stop(): void {
    this.renderLoop.stop();
    this.monitor.stop();
  }

  async waitForPresentation(): Promise<void> {
    for (let count = 0; count < PIPELINE_DEPTH; count++) await this.renderLoop.waitForNewFrame(RENDER_TIMEOUT_MS);
  }

  private handleRenderedFrame(intervalMs: number): void {
    if (this.passages.length > MAX_PENDING_PASSAGES) return stopMaskTracking();
    this.sample(this.monitor.scrollMonitor.finishFrame(intervalMs), false);
  }

  /** Measures the masks, and the viewport's content if that has changed or `mayHaveMoved`. */
  private sample(mayHaveMoved: boolean, mayBeRestyled: boolean): void {
    const changes = this.monitor.takeChanges();
    const animated = updateAnimations();
    const isRestyled = animated === 'style' || changes.isRestyled || mayBeRestyled;
    const hasChanged = isRestyled || mayHaveMoved || animated === 'layout' || changes.styledElements.size > 0;
    if (isRestyled) this.lastRestyleTime = performance.now();
    // Masks never use cached styles, which an animation or an unobserved change can outdate.
    if (isRestyled || this.hasMasks) invalidateStyles();
    else changes.styledElements.forEach(invalidateSubtreeStyles);
    clearElementCaches();
    this.changedNodes = changes.textNodes;
    for (const subtree of changes.subtrees)
      if (!changes.subtrees.has(subtree.parentNode as ParentNode)) this.walker.indexSubtree(subtree);
    for (const element of changes.styledElements) this.walker.indexElement(element);
    const selectedElements = new Set(this.selectors.flatMap((selector) => queryAll(selector)));
    const trackedNodes = [...this.coveredElements, ...this.privateTexts.values().map(({ node }) => node)];
    for (const node of [...changes.valueElements, ...trackedNodes])
      if (node instanceof Element) this.inspectElement(node);
    if (hasChanged) this.sampleContent(selectedElements);
    this.passages.queueNodes(this.changedNodes);
    this.sampleMasks(selectedElements);
    const frameOwners = this.monitor.getFrameOwners();
    this.frameSweep.addSample(new Map(frameOwners.map((owner) => [owner, getElementBounds(owner)])));
    clearElementCaches();
  }

  private sampleContent(selectedElements: Set<Element>): void {
    const sample = new Map<PaintedContent, Box[]>();
    const addContent = (content: PaintedContent, boxes: Box[]): void => {
      sample.set(content, boxes);
      recordPath(content);
    };
    const addTexts = (node: Text | Element): void => {
      for (const painted of getPaintedTexts(node))
        if (/\S/.test(painted.text)) addContent(painted, measureText(painted));
    };
    this.walker.walk((element) => {
      if (selectedElements.size > 0 && findClosest(element, (ancestor) => selectedElements.has(ancestor))) return false;
      const isCovered = this.inspectElement(element);
      addTexts(element);
      if (IMAGE_TAG_PATTERN.test(element.localName)) addContent(element, getElementBounds(element));
      return !isCovered;
    }, addTexts);
    this.contentSweep.addSample(sample);
    this.isContentSampled = true;
  }

  private sampleMasks(selectedElements: Set<Element>): void {
    const sample = new Map<unknown, Box[]>();
    for (const element of [...selectedElements, ...this.coveredElements]) {
      if (element.isConnected) sample.set(element, measureSubtree(element));
      else this.coveredElements.delete(element);
    }
    for (const painted of this.privateTexts) {
      if (isTextCurrent(painted)) sample.set(painted, measurePrivateRanges(painted));
      // A removed text is queued again if it returns.
      else this.privateTexts.delete(painted);
    }
    this.hasMasks = sample.size > 0;
    const isTransitionActive = isViewTransitionActive();
    this.hadViewTransition ||= isTransitionActive;
    this.isSnapshotPrivate =
      (isTransitionActive && this.isSnapshotPrivate) || sample.values().some((boxes) => boxes.length > 0);
    if (isTransitionActive && this.isSnapshotPrivate) sample.set(document, [UNBOUNDED_BOX]);
    this.maskSweep.addSample(sample);
  }

  async scan({ frameIds, selectors, resendText, hasUnreadableFrame }: MaskScanRequest): Promise<MaskScan> {
    const isFirstScan = !this.lastInterval;
    const isSampleStale = !isFirstScan && (this.hasMasks || this.renderLoop.getFrameAge() > MAX_SAMPLE_AGE_MS);
    const isRendering = !isSampleStale || (await this.renderLoop.waitForNewFrame(RENDER_TIMEOUT_MS));
    this.selectors = selectors;
    if (resendText) this.monitor.rereadDocument();
    // A frame has arrived, so something has changed, although perhaps with no mutation or event.
    const isRestyleDue = performance.now() - this.lastRestyleTime > MAX_STYLE_AGE_MS;
    this.sample(!this.isContentSampled, isRestyleDue);
    this.isContentSampled = false;

    const { extendBox, hasSkippedContent } = this.monitor.scrollMonitor.takeScrolling();
    const owners = frameIds.map(getFrameOwner);
    const frameAreas = this.frameSweep.takeAreas();
    for (const area of frameAreas.values()) {
      const boxes = area.boxes.map(extendBox);
      if (!boxes.every((box, index) => containsBox(area.boxes[index] ?? box, box)))
        Object.assign(area, { boxes, hasMoved: true });
    }
    const unreadableAreas = frameAreas
      .entries()
      .filter(
        ([owner]) =>
          !owners.includes(owner) && mayShowDocument(owner, hasUnreadableFrame || owners.includes(undefined)),
      );
    const masks = [...this.maskSweep.takeAreas().values()].flatMap(({ boxes }) => boxes.map(extendBox));
    masks.push(...unreadableAreas.flatMap(([, { boxes }]) => boxes));
    if (isFirstScan || hasSkippedContent || (!isRendering && this.hasMasks)) masks.push(UNBOUNDED_BOX);

    const contentAreas = this.contentSweep.takeAreas();
    const { hadViewTransition } = this;
    const hasPopup =
      window !== top && contentAreas.values().some(({ boxes }) => boxes.some((box) => containsBox(box, POPUP_BOX)));
    const textBoxes = hadViewTransition || hasPopup ? undefined : locateTextBoxes(contentAreas);
    this.lastInterval = { masks, contentAreas, textBoxes, extendBox, hadViewTransition };
    this.hadViewTransition = isViewTransitionActive();
    const { mayHaveNewClosedRoots } = this.monitor;
    this.monitor.mayHaveNewClosedRoots &&= document.readyState === 'loading';
    return {
      // `Date.now` rounds down.
      scanTime: Date.now() + 1,
      viewportSize: [innerWidth, innerHeight],
      passages: this.passages.takePassages(),
      frames: owners.map((owner) => (owner ? getFrameBounds(owner, frameAreas.get(owner)) : null)),
      mayHaveNewClosedRoots,
      result: buildResult(this.lastInterval),
    };
  }

  /** Tracks the `spans` that the redactor matched in the last scan's passages, and adds them to that scan's result. */
  markSpans(spans: Span[]): ScanResult | undefined {
    const interval = this.lastInterval;
    if (!interval) return undefined;
    const newTexts = new Set<PaintedText>();
    for (const { passageId, start, end } of spans) {
      const texts = this.passages.getPassageTexts(passageId).slice(start[0], end[0] + 1);
      texts.forEach((painted, index) => {
        const range: TextRange = [
          index === 0 ? start[1] : 0,
          index === texts.length - 1 ? end[1] : painted.text.length,
        ];
        const isKnown = painted.privateRanges.some(([from, to]) => from <= range[0] && to >= range[1]);
        if (!isKnown) painted.privateRanges.push(range);
        if (!isKnown || !this.privateTexts.has(painted)) newTexts.add(painted);
      });
    }
    // The content sweep has had these texts since they were first painted: in that interval, and since that scan.
    for (const painted of newTexts) {
      this.privateTexts.add(painted);
      interval.masks.push(...(interval.contentAreas.get(painted)?.boxes.map(interval.extendBox) ?? []));
      if (isTextCurrent(painted)) interval.masks.push(...measurePrivateRanges(painted).map(interval.extendBox));
      this.maskSweep.addBoxes(painted, this.contentSweep.getBoxes(painted));
      if (interval.hadViewTransition) interval.masks.push(UNBOUNDED_BOX);
      this.isSnapshotPrivate = this.hasMasks = true;
    }
    return buildResult(interval);
  }
}

function measurePrivateRanges(painted: PaintedText): Box[] {
  if (painted.kind !== 'text') return measureText(painted);
  return painted.privateRanges.flatMap((range) => measureText(painted, range));
}

function buildResult({ masks, textBoxes }: Interval): ScanResult {
  const viewport = getViewportBox();
  const unknownBox = window === top ? UNBOUNDED_BOX : POPUP_BOX;
  const padBox = (box: Box): Box => {
    const overflowPx = Math.min(MAX_GLYPH_OVERFLOW_PX, (box.bottom - box.top) * GLYPH_OVERFLOW_RATIO);
    return intersectBoxes(expandBox(box, MASK_PADDING_PX + overflowPx, MASK_PADDING_PX), viewport);
  };
  return {
    masks: masks.some((box) => containsBox(box, unknownBox))
      ? null
      : masks.filter((box) => boxesOverlap(box, viewport)).map((box) => toRect(padBox(box))),
    texts: textBoxes ? buildTextBoxes(textBoxes) : null,
  };
}

let tracker: MaskTracker | undefined;

export function scanMasks(request: MaskScanRequest): Promise<MaskScan> {
  if (request.shouldRestart) stopMaskTracking();
  return (tracker ??= new MaskTracker()).scan(request);
}

export const markSpans = (spans: Span[]): ScanResult | undefined => tracker?.markSpans(spans);

export const waitForPresentation = async (): Promise<void> => tracker?.waitForPresentation();

export function stopMaskTracking(): void {
  tracker?.stop();
  tracker = undefined;
}

/** A selector with a pseudo-element is valid CSS, but matches no element. */
export function isMaskSelectorValid(selector: string): boolean {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    return false;
  }
  return !/::|:(before|after|first-line|first-letter)\b/i.test(selector.replace(/\\.|"[^"]*"|'[^']*'/g, ''));
}
