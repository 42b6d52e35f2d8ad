// Lists the text that a node paints, from any source, and measures it. Unlike `read/text`, it ignores accessibility.
import { getParentElement } from '../dom';
import { type Box, expandBox } from '../geometry';
import { Signal, dispatchSignal, signalTarget } from '../signals';
import { type PseudoElement, getGeneratedBounds, readGeneratedText } from './generated-content';
import { POPUP_BOX, getElementBounds, getElementTextSpread, getPaintBounds } from './paint-bounds';

export type TextRange = [start: number, end: number];

/** One text of one node. It is replaced when that text changes. */
export interface PaintedText {
  node: Text | Element;
  /** `box` is a value, a placeholder or the text of an image, which can be anywhere in the element's box. */
  kind: 'text' | 'box' | 'validation' | PseudoElement;
  text: string;
  /** The parts of `text` that the redactor or a word mask matched. */
  privateRanges: TextRange[];
}

/** The browser fades a validation message out after the page can no longer see it. */
const VALIDATION_FADE_MS = 500;
const VALIDATION_BUBBLE_SIZE = { x: 700, y: 250 };
const MAX_EXPORTED_IMAGE_URL_LENGTH = 1 << 22;

const textsByNode = new WeakMap<Node, PaintedText[]>();
const validationMessages = new WeakMap<Element, { text: string; endTime: number }>();
const imageTexts = new WeakMap<Element, { url: string; text: string }>();
const range = new Range();
let hookReply = '';

signalTarget.addEventListener(Signal.canvasText, (event) => {
  hookReply = event instanceof CustomEvent ? String(event.detail) : '';
});

/** Asks the hook for the text that was drawn on a canvas, or on the canvas from which `imageUrl` was exported. */
export function readCanvas(target: EventTarget, imageUrl?: string): { text: string; isUnknown: boolean } {
  hookReply = '';
  const isUnknown = dispatchSignal(Signal.readCanvas, target, imageUrl);
  return { text: hookReply, isUnknown };
}

function readImageText(image: HTMLImageElement): string {
  const url = image.src;
  if (!/^(data|blob):/.test(url) || url.length > MAX_EXPORTED_IMAGE_URL_LENGTH) return '';
  const cached = imageTexts.get(image);
  if (cached?.url === url) return cached.text;
  let { text } = readCanvas(signalTarget, url);
  const [, parameters, data = ''] = /^data:image\/svg\+xml([^,]*),(.*)/s.exec(url) ?? [];
  if (parameters !== undefined) {
    let markup = data;
    try {
      markup = parameters.includes('base64') ? atob(data) : decodeURIComponent(data);
    } catch {
      // The browser accepts a bare `%`, so `data` is searched as it is.
    }
    text = markup.replace(/<style.*?<\/style>|<[^>]*>/gs, '');
  }
  imageTexts.set(image, { url, text });
  return text;
}

function readBoxText(element: Element): string {
  if (element instanceof HTMLInputElement) {
    if (/^(hidden|checkbox|radio|range|color)$/.test(element.type)) return '';
    if (element.type === 'file') return Array.from(element.files ?? [], (file) => file.name).join(' ');
    return element.value || element.placeholder || element.alt;
  }
  if (element instanceof HTMLTextAreaElement) return element.value || element.placeholder;
  if (element instanceof HTMLImageElement) return `${element.alt} ${readImageText(element)}`;
  if (element instanceof HTMLCanvasElement) return readCanvas(element).text;
  if (element instanceof SVGUseElement) {
    const root = element.getRootNode() as Document | ShadowRoot;
    return (element.isConnected && root.getElementById(element.href.baseVal.slice(1))?.textContent) || '';
  }
  if (element instanceof SVGSVGElement)
    return Array.from(
      element.querySelectorAll(':is(pattern,mask,clipPath,marker) text'),
      (text) => text.textContent,
    ).join(' ');
  return /^(option|optgroup)$/.test(element.localName) ? (element.getAttribute('label') ?? '') : '';
}

/** Call when `field` fires `invalid`, after which the browser can show its message in a bubble. */
export function recordValidationMessage(field: Element): void {
  const text = (field as Partial<HTMLInputElement>).validationMessage ?? '';
  validationMessages.set(field, { text, endTime: performance.now() + VALIDATION_FADE_MS });
}

function readValidationMessage(field: Element): string {
  const message = validationMessages.get(field);
  if (!message || (performance.now() > message.endTime && !field.matches(':focus:invalid'))) return '';
  if (field.matches(':focus:invalid')) {
    message.text = (field as Partial<HTMLInputElement>).validationMessage ?? '';
    message.endTime = performance.now() + VALIDATION_FADE_MS;
  }
  return message.text;
}

/** Returns the texts from the last `updateElementTexts` for an element, and the current text for a text node. */
export function getPaintedTexts(node: Text | Element): PaintedText[] {
  const texts = textsByNode.get(node) ?? [];
  if (node instanceof Element || texts[0]?.text === node.data) return texts;
  const newTexts: PaintedText[] = [{ node, kind: 'text', text: node.data, privateRanges: [] }];
  textsByNode.set(node, newTexts);
  return newTexts;
}

/** Reads the texts of `element` again, without its value if `isCovered`. Returns whether any text is new. */
export function updateElementTexts(element: Element, isCovered: boolean): boolean {
  const previousTexts = getPaintedTexts(element);
  const texts: PaintedText[] = [];
  const addText = (kind: PaintedText['kind'], text: string): void => {
    if (!/\S/.test(text)) return;
    const previous = previousTexts.find((candidate) => candidate.kind === kind && candidate.text === text);
    texts.push(previous ?? { node: element, kind, text, privateRanges: [] });
  };
  addText('::marker', readGeneratedText(element, '::marker'));
  addText('::before', readGeneratedText(element, '::before'));
  if (!isCovered) addText('box', readBoxText(element));
  addText('::after', readGeneratedText(element, '::after'));
  addText('validation', readValidationMessage(element));
  if (texts.length + previousTexts.length > 0) textsByNode.set(element, texts);
  return texts.some((text) => !previousTexts.includes(text));
}

export const isTextCurrent = (painted: PaintedText): boolean =>
  painted.node.isConnected && getPaintedTexts(painted.node).includes(painted);

const isPickerOpen = (select: Element): boolean =>
  CSS.supports('selector(:open)') ? select.matches(':open') : select.matches(':focus');

/** Returns the area that `painted` is painted in, or only `textRange` of it where that can be measured. */
export function measureText({ node, kind, text }: PaintedText, textRange?: TextRange): Box[] {
  const element = node instanceof Element ? node : getParentElement(node);
  if (!element) return [];
  if (kind === 'validation') {
    const { x, y } = VALIDATION_BUBBLE_SIZE;
    return [window === top ? expandBox(element.getBoundingClientRect(), x, y) : POPUP_BOX];
  }
  if (kind !== 'text' && kind !== 'box') return getGeneratedBounds(element, kind);
  // An option has no box unless its select is a list box.
  const select = /^(option|optgroup)$/.test(element.localName) ? element.closest('select') : null;
  if (select) return isPickerOpen(select) ? [POPUP_BOX] : getElementBounds(select);
  // The browser animates a marquee's content on the compositor, inside a shadow root that scripts cannot read.
  const container = kind === 'box' ? element : element.closest('marquee');
  if (container) return getElementBounds(container);
  range.setStart(node, textRange?.[0] ?? 0);
  range.setEnd(node, textRange?.[1] ?? text.length);
  return getPaintBounds(element, range.getClientRects(), getElementTextSpread(element));
}
