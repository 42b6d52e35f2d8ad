// Decides which elements are masked whole, whatever their text: private fields, and images that may be credentials.
import { getChildNodes, getParentElement, inclusiveAncestors, isSubtreeSmall } from '../dom';
import { type Box } from '../geometry';
import { getControlName } from '../read/accessible-name';
import { getValue } from '../read/control';
import { isPrivateField } from '../read/private-fields';
import { acceptsText } from '../read/roles';
import { getVisibility } from '../read/visibility';
import { splitIdentifier } from '../strings';
import { containsBox, getElementBounds, getPaintContext } from './paint-bounds';
import { getPaintedTexts, measureText, readCanvas, updateElementTexts } from './painted-text';
import { memoizeUntilRestyle } from './style-cache';

/** Matches the wording of a second factor's setup, or of a code that signs in or pairs a device. */
const CREDENTIAL_CONTEXT_PATTERN =
  /otpauth|\b(t?otp|2fa|mfa)\b|(two|2|multi|second)[ -]?(factor|step)|authenticat(or|ion app)|one[ -]time (pass|code)|(recovery|backup) (code|key|phrase)|(secret|private|api|setup) key|seed phrase|wireguard|\b(scan|qr)\b.{0,80}\b(sign[ -]?in|log[ -]?in|pair|link (a |your )?device|wi-?fi|password)|zwei[ -]faktor|deux (facteurs|étapes)|double authentification|dos (factores|pasos)|dois fatores|due fattori|двухфактор|[两二双][步因段]|2段階|2단계/is;
/** Matches the label of an image of any shape that shows a credential as text. */
const CREDENTIAL_LABEL_PATTERN =
  /otpauth|\b((recovery|backup) (codes?|key|phrase)|(secret|private|api|setup|access) (key|token)|seed phrase)\b|^(your )?(password|secret|token|pin)$/i;
/** The smallest QR code has 21 modules a side, and needs 2 pixels for each. */
const MIN_CODE_SIZE_PX = 42;
/** A smaller image with no label of its own is an icon. */
const MIN_UNLABELLED_CODE_SIZE_PX = 80;
const MIN_LABELLED_IMAGE_WIDTH_PX = 100;
const MAX_CODE_ASPECT_RATIO = 1.35;
const MAX_CONTEXT_DESCENDANTS = 120;
const MAX_CONTEXT_DEPTH = 8;
const MIN_MODULE_ROW_COUNT = 21;

const credentialImages = new WeakSet<Element>();
/** The value that each field had when its label last showed that it is not private. */
const publicValues = new WeakMap<Element, string>();

const hasCredentialText = memoizeUntilRestyle((element) =>
  CREDENTIAL_CONTEXT_PATTERN.test(element instanceof HTMLElement ? element.innerText : element.textContent),
);

const isSmall = memoizeUntilRestyle((element) => isSubtreeSmall(element, MAX_CONTEXT_DESCENDANTS));

function isImage(element: Element): boolean {
  if (/^(img|canvas|svg|object|embed)$/.test(element.localName)) return true;
  // A code can also be drawn as a background, or as a grid of empty cells.
  if (element instanceof HTMLTableElement)
    return element.rows.length >= MIN_MODULE_ROW_COUNT && !/\S/.test(element.textContent);
  if (element.childElementCount >= MIN_MODULE_ROW_COUNT)
    return !/\S/.test(element.firstElementChild?.textContent ?? '') && !/\S/.test(element.textContent);
  return !element.firstElementChild && getComputedStyle(element).backgroundImage.includes('url(');
}

function hasCredentialContext(image: Element): boolean {
  const { clientWidth: width, clientHeight: height } = image;
  const labels = ['alt', 'aria-label', 'title'].map((name) => image.getAttribute(name) ?? '');
  const url = image.getAttribute('src') ?? '';
  if (
    width >= MIN_LABELLED_IMAGE_WIDTH_PX &&
    [...labels, image.previousElementSibling?.textContent.trim() ?? ''].some(
      (label) => label.length <= 100 && CREDENTIAL_LABEL_PATTERN.test(label),
    )
  )
    return true;
  if (Math.min(width, height) < MIN_CODE_SIZE_PX) return false;
  const identifiers = `${image.id} ${image.getAttribute('class') ?? ''} ${image.parentElement?.id ?? ''}`;
  const ownText = [...labels, url.startsWith('data:') ? '' : url, identifiers, ...splitIdentifier(identifiers)].join(
    ' ',
  );
  const isCodeShaped = Math.max(width / height, height / width) <= MAX_CODE_ASPECT_RATIO;
  const isNamedCode = /qr/i.test(ownText);
  if (!isCodeShaped && !isNamedCode && image.localName !== 'canvas') return false;
  if (CREDENTIAL_CONTEXT_PATTERN.test(ownText) || (isNamedCode && CREDENTIAL_CONTEXT_PATTERN.test(document.title)))
    return true;
  if (!isNamedCode && Math.min(width, height) < MIN_UNLABELLED_CODE_SIZE_PX) return false;
  // A code of many elements makes its ancestors large, so its parent is always read.
  const parent = getParentElement(image);
  const ancestors = [...inclusiveAncestors(parent).take(MAX_CONTEXT_DEPTH)].filter(isSmall);
  const context = ancestors.at(-1) ?? (isSmall(image) || !parent ? image : parent);
  const [previous, next] = [context.previousElementSibling, context.nextElementSibling];
  const siblings = [previous?.previousElementSibling, previous, next].filter((sibling) => sibling && isSmall(sibling));
  return [context, ...siblings].some((element) => element?.checkVisibility() && hasCredentialText(element));
}

function isCoveredField(field: Element): boolean {
  const value = getValue(field);
  if (value === '') return false;
  if (isPrivateField(field)) return true;
  // An adjacent label is not read while the field is `aria-hidden` or fades in, although both are painted.
  if (
    getVisibility(field).hiddenReason &&
    !field.hasAttribute('aria-label') &&
    !(field as HTMLInputElement).labels?.length
  )
    return publicValues.get(field) !== value && field.checkVisibility() && !getPaintContext(field).isTransparent;
  if (getControlName(field)) publicValues.set(field, value);
  return false;
}

export function isElementCovered(element: Element): boolean {
  if (acceptsText(element)) return isCoveredField(element);
  if (credentialImages.has(element)) return true;
  if (element instanceof HTMLCanvasElement && readCanvas(element).isUnknown) return true;
  if (!isImage(element) || !hasCredentialContext(element)) return false;
  credentialImages.add(element);
  return true;
}

/** Returns the area that `element` and its descendants paint. */
export function measureSubtree(element: Element): Box[] {
  const boxes: Box[] = [];
  const addBoxes = (newBoxes: Box[]): void =>
    void boxes.push(...newBoxes.filter((box) => !boxes[0] || !containsBox(boxes[0], box)));
  const visitNode = (node: Node): void => {
    if (node instanceof Element) {
      addBoxes(getElementBounds(node));
      if (node instanceof SVGSVGElement && getComputedStyle(node).overflow !== 'visible') return;
      updateElementTexts(node, true);
      for (const child of getChildNodes(node)) visitNode(child);
    }
    if (node instanceof Element || node instanceof Text)
      for (const painted of getPaintedTexts(node))
        if (painted.kind !== 'validation' && /\S/.test(painted.text)) addBoxes(measureText(painted));
  };
  visitNode(element);
  return boxes;
}
