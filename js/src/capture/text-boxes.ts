// Builds the record of painted text that is stored with each frame, so that masks can be added after the run.
import { type TextBox } from '../bindings';
import { getParentElement } from '../dom';
import { type Box, boxesOverlap, getViewportBox, intersectBoxes, toRect, unionBoxes } from '../geometry';
import { stripNonPrinting } from '../strings';
import { getPaintContext } from './paint-bounds';
import { type PaintedText, type TextRange, isTextCurrent, measureText } from './painted-text';
import { getBlockAncestor } from './passages';
import { memoizeUntilRestyle } from './style-cache';
import { type SweptArea } from './sweep';

/** An element stands for an image, which only a selector can match. */
export type PaintedContent = PaintedText | Element;

/** A text box whose text is cut when the redactor has been asked for its private ranges. */
export interface PendingTextBox {
  content: PaintedContent;
  textRange: TextRange;
  box: Box;
  path: string;
}

const MAX_BOX_COUNT = 5000;
const MAX_BOX_TEXT_LENGTH = 1000;
/** Text that can contain an email address or a phone number gets one box per word. */
const CONTACT_DETAILS_PATTERN = /@|(\d\D{0,3}){7}/;

const getElementPath: (element: Element) => string = memoizeUntilRestyle((element) => {
  const parent = getParentElement(element);
  const segment = `${element.localName}${element.id && `#${element.getAttribute('id')}`}${[...element.classList].map((name) => `.${name}`).join('')}`;
  return parent ? `${getElementPath(parent)} ${segment}` : segment;
});

/** A removed node keeps the path from its last sample. */
const contentPaths = new WeakMap<PaintedContent, string>();

export function recordPath(content: PaintedContent): void {
  const node = content instanceof Element ? content : content.node;
  const element = node instanceof Element ? node : getParentElement(node);
  if (element) contentPaths.set(content, getElementPath(element));
}

/** Splits the text of a stationary node into the ranges that get their own box, without those outside `viewport`. */
function splitText(painted: PaintedText, textRange: TextRange, viewport: Box): [TextRange, Box][] {
  const boxes = measureText(painted, textRange);
  if (!boxes.some((box) => boxesOverlap(box, viewport))) return [];
  const [start, end] = textRange;
  const text = painted.text.slice(start, end);
  const words =
    text.length <= MAX_BOX_TEXT_LENGTH && CONTACT_DETAILS_PATTERN.test(text) ? [...text.matchAll(/\s*\S+\s*/g)] : [];
  let ranges = words.map(({ index, 0: word }): TextRange => [start + index, start + index + word.length]);
  if (text.length > MAX_BOX_TEXT_LENGTH) {
    const middle = (start + end) >> 1;
    ranges = [
      [start, middle],
      [middle, end],
    ];
  }
  return ranges.length > 1
    ? ranges.flatMap((part) => splitText(painted, part, viewport))
    : [[textRange, boxes.reduce(unionBoxes)]];
}

/** Returns undefined if there is too much text to record. */
export function locateTextBoxes(areas: Map<PaintedContent, SweptArea>): PendingTextBox[] | undefined {
  const viewport = getViewportBox();
  const textBoxes: PendingTextBox[] = [];
  for (const [content, { boxes, hasMoved }] of areas) {
    const bounds = boxes.reduce(unionBoxes);
    if (!boxesOverlap(bounds, viewport)) continue;
    const text = content instanceof Element ? '' : content.text;
    let parts: [TextRange, Box][] = [[[0, text.length], bounds]];
    if (!(content instanceof Element) && content.kind === 'text' && !hasMoved && isTextCurrent(content)) {
      const parent = getParentElement(content.node);
      const canSplit = text.length > MAX_BOX_TEXT_LENGTH || CONTACT_DETAILS_PATTERN.test(text);
      const split =
        canSplit && parent && !getPaintContext(parent).isAnimated && splitText(content, [0, text.length], viewport);
      if (split && split.length > 0) parts = split;
    }
    const path = contentPaths.get(content) ?? '';
    for (const [textRange, box] of parts) textBoxes.push({ content, textRange, box, path });
    if (textBoxes.length > MAX_BOX_COUNT) return undefined;
  }
  return textBoxes;
}

/** Omits private ranges, because the redactor would not match their text once it is split. */
function getPublicText({ text, privateRanges }: PaintedText, [start, end]: TextRange): string {
  let [publicText, offset] = ['', start];
  for (const [privateStart, privateEnd] of privateRanges.toSorted(([a], [b]) => a - b)) {
    if (privateEnd <= offset || privateStart >= end) continue;
    publicText += `${text.slice(offset, Math.max(offset, privateStart))} `;
    offset = privateEnd;
  }
  return stripNonPrinting(publicText + text.slice(offset, Math.max(offset, end)));
}

export function buildTextBoxes(pendingBoxes: PendingTextBox[]): TextBox[] {
  const area = getViewportBox();
  const blocks = pendingBoxes.map(({ content }) =>
    content instanceof Element ? content : getBlockAncestor(content.node),
  );
  return pendingBoxes.map(({ content, textRange, box, path }, index) => {
    const text = content instanceof Element ? '' : getPublicText(content, textRange);
    const isBlockEnd = index + 1 < blocks.length && blocks[index + 1] !== blocks[index];
    return { text: isBlockEnd ? `${text}\n` : text, rect: toRect(intersectBoxes(box, area)), path };
  });
}
