// Determines whether an element's own text is legible, or hidden from users by its styling.
import { containsElement, getElementAtPoint, getParentElement } from '../dom';
import { memoizeByElement } from '../element-cache';
import { boxesOverlap, hasArea } from '../geometry';
import { memoizeUntilMutation } from '../mutations';
import { getVisibility, isInViewport } from './visibility';

type Color = [red: number, green: number, blue: number, alpha: number];

const MIN_FONT_SIZE_PX = 4;
const MAX_SAME_COLOR_DISTANCE = 24;
const colorCache = new Map<string, Color>();
let canvasContext: OffscreenCanvasRenderingContext2D | null | undefined;

/** Parses a computed CSS color. A canvas converts the color spaces other than `rgb()`. */
function parseColor(text: string): Color {
  let color = colorCache.get(text);
  if (color) return color;
  if (text.startsWith('rgb')) {
    const [red = 0, green = 0, blue = 0, alpha = 1] = text.match(/[\d.]+/g)?.map(Number) ?? [];
    color = [red, green, blue, alpha];
  } else {
    canvasContext ??= new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
    if (canvasContext) canvasContext.fillStyle = text;
    canvasContext?.clearRect(0, 0, 1, 1);
    canvasContext?.fillRect(0, 0, 1, 1);
    const [red = 0, green = 0, blue = 0, alpha = 255] = canvasContext?.getImageData(0, 0, 1, 1).data ?? [];
    color = [red, green, blue, alpha / 255];
  }
  colorCache.set(text, color);
  return color;
}

function compositeOver([red, green, blue, alpha]: Color, background: Color): Color {
  const blend = (top: number, bottom: number): number => top * alpha + bottom * (1 - alpha);
  return [blend(red, background[0]), blend(green, background[1]), blend(blue, background[2]), 1];
}

/** Returns the composited background color, or null if a background image makes it unknown. */
const getBackgroundColor: (element: Element) => Color | null = memoizeByElement((element) => {
  const { style } = getVisibility(element);
  if (style.backgroundImage !== 'none') return null;
  const ownColor = parseColor(style.backgroundColor);
  if (ownColor[3] === 1) return ownColor;
  const parent = getParentElement(element);
  const isDarkCanvas =
    !parent &&
    style.colorScheme.includes('dark') &&
    (style.colorScheme === 'dark' || matchMedia('(prefers-color-scheme: dark)').matches);
  const background: Color | null = parent
    ? getBackgroundColor(parent)
    : isDarkCanvas
      ? [18, 18, 18, 1]
      : [255, 255, 255, 1];
  return background && compositeOver(ownColor, background);
});

/** Light text is often positioned over an image or a panel that is not its ancestor. */
function hasNonAncestorBackground(element: Element): boolean {
  if (!isInViewport(element)) return false;
  const { box } = getVisibility(element);
  const [x, y] = [box.left + Math.min(8, (box.right - box.left) / 2), (box.top + box.bottom) / 2];
  if (!getElementAtPoint(x, y)) return false;
  return document.elementsFromPoint(x, y).some((other) => {
    if (containsElement(other, element)) return /^["u]/.test(getComputedStyle(other, '::before').content);
    if (containsElement(element, other)) return false;
    return (
      other.matches('img,video,canvas,svg,svg *') ||
      String(getBackgroundColor(other)) !== String(getBackgroundColor(element))
    );
  });
}

/** Returns why the element's own text is illegible. A legible result is cached until the next mutation. */
export const getHiddenTextReason = memoizeUntilMutation(
  (element): string | undefined => {
    const { style } = getVisibility(element);
    if (parseFloat(style.fontSize) < MIN_FONT_SIZE_PX) return 'its text is too small to read';
    if (parseFloat(style.textIndent) < -500 || style.contentVisibility === 'hidden')
      return 'its text is pushed out of sight';
    if (element instanceof SVGElement) return undefined;
    const foreground = parseColor(style.webkitTextFillColor);
    const background = getBackgroundColor(element);
    // Gradient headings are transparent text over a background that is clipped to it.
    if (!background)
      return foreground[3] === 0 && style.backgroundClip !== 'text' ? 'its text is transparent' : undefined;
    const [red, green, blue] = compositeOver(foreground, background);
    const distance = Math.abs(red - background[0]) + Math.abs(green - background[1]) + Math.abs(blue - background[2]);
    if (distance > MAX_SAME_COLOR_DISTANCE || style.textShadow !== 'none') return undefined;
    return foreground[3] > 0.1 && hasNonAncestorBackground(element)
      ? undefined
      : 'its text has the colour of its background';
  },
  (reason) => reason === undefined,
);

export const isOwnTextVisible = memoizeByElement((element): boolean => {
  const { hiddenReason, style, box, ownClip, contentClip } = getVisibility(element);
  if (hiddenReason || style.visibility !== 'visible' || !hasArea(contentClip.scrollable)) return false;
  if (element.localName === 'details' && !element.hasAttribute('open')) return false;
  // Text can overflow a zero-height box, but not one that is scaled to zero or positioned outside the page.
  const overflows =
    !hasArea(box) && element instanceof HTMLElement && Math.abs(element.offsetWidth - (box.right - box.left)) < 1;
  const textBox = overflows ? { left: box.left, top: box.top, right: box.right + 8, bottom: box.bottom + 8 } : box;
  return boxesOverlap(textBox, ownClip.scrollable) && !getHiddenTextReason(element);
});
