// Records the text that is drawn on each canvas, and follows it into other canvases and exported images.
import { Signal, dispatchSignal, signalTarget } from '../signals';
import { addSignalListener, apply, nativeAddEventListener, wrapMethod } from './patching';

interface DrawnText {
  text: string;
  /** The canvas can show text that is not in `text`. */
  isUnknown: boolean;
  wasLastCharacter: boolean;
}

type Context = CanvasRenderingContext2D;

/** From this length, a repeated string is recorded only once. */
const DEDUPLICATION_LENGTH = 2000;
const MAX_TEXT_LENGTH = 50_000;
const MAX_EXPORTED_URL_COUNT = 50;

/** By canvas, bitmap or blob. */
const drawnTexts = new WeakMap<object, DrawnText>();
const exportedTexts = new Map<string, string>();
/** For each context, whether the current state and each saved one has a clip. */
const clipStacks = new WeakMap<object, boolean[]>();

function getDrawnText(target: object): DrawnText {
  const existing = drawnTexts.get(target);
  if (existing) return existing;
  const drawn = { text: '', isUnknown: false, wasLastCharacter: false };
  drawnTexts.set(target, drawn);
  const respond = (event: Event): void => {
    dispatchSignal(Signal.canvasText, signalTarget, drawn.text);
    if (drawn.isUnknown) event.preventDefault();
  };
  if (target instanceof HTMLCanvasElement) apply(nativeAddEventListener, target, [Signal.readCanvas, respond]);
  return drawn;
}

function appendText(target: object, text: string): void {
  const drawn = getDrawnText(target);
  const isCharacter = text.length === 1;
  if (drawn.isUnknown || (!isCharacter && drawn.text.length > DEDUPLICATION_LENGTH && drawn.text.includes(text)))
    return;
  drawn.text += isCharacter && drawn.wasLastCharacter ? text : ` ${text}`;
  drawn.wasLastCharacter = isCharacter;
  drawn.isUnknown = drawn.text.length > MAX_TEXT_LENGTH;
}

function copyText(source: unknown, target: object): void {
  const url = source instanceof HTMLImageElement && exportedTexts.size > 0 ? source.src : '';
  const drawn = drawnTexts.get(source as object);
  const text = drawn?.text ?? exportedTexts.get(url);
  if (text && !getDrawnText(target).text.includes(text)) appendText(target, text);
  if (drawn?.isUnknown) getDrawnText(target).isUnknown = true;
}

function recordExport(source: unknown, url: unknown): unknown {
  const text = drawnTexts.get(source as object)?.text;
  if (text) exportedTexts.set(String(url), text);
  if (exportedTexts.size > MAX_EXPORTED_URL_COUNT) exportedTexts.delete(exportedTexts.keys().next().value ?? '');
  return url;
}

/** Forgets the canvas's text if the rectangle `args` covers all of it. */
function recordErasure(context: Context, args: unknown[]): void {
  const drawn = drawnTexts.get(context.canvas);
  if (!drawn?.text || clipStacks.get(context)?.at(-1)) return;
  const [x = 0, y = 0, width = 0, height = 0] = args.map(Number);
  const { a, b, c, d, e, f } = context.getTransform();
  const isCovered = (start: number, length: number, size: number): boolean => start <= 0 && start + length >= size - 1;
  const { canvas } = context;
  if (!b && !c && isCovered(x * a + e, width * a, canvas.width) && isCovered(y * d + f, height * d, canvas.height))
    Object.assign(drawn, { text: '', isUnknown: false });
}

const isFillOpaque = ({ fillStyle, globalAlpha, globalCompositeOperation, filter }: Context): boolean =>
  String(fillStyle).startsWith('#') &&
  globalAlpha === 1 &&
  globalCompositeOperation === 'source-over' &&
  filter === 'none';

/** Calls `observe` after each successful call of the method. */
function observeMethod<T>(
  owner: object,
  name: string,
  observe: (self: T, args: unknown[], result: unknown) => void,
): void {
  wrapMethod(owner, name, (native, self, args) => {
    const result = apply(native, self, args);
    observe(self as T, args, result);
    return result;
  });
}

function trackContext(prototype: object): void {
  const getClipStack = (context: Context): boolean[] =>
    clipStacks.get(context) ?? clipStacks.set(context, [false]).get(context) ?? [];
  for (const name of ['fillText', 'strokeText'])
    observeMethod<Context>(prototype, name, ({ canvas }, [text]) => appendText(canvas, String(text)));
  for (const name of ['drawImage', 'createPattern'])
    observeMethod<Context>(prototype, name, ({ canvas }, [source]) => copyText(source, canvas));
  observeMethod<Context>(prototype, 'clearRect', recordErasure);
  observeMethod<Context>(prototype, 'fillRect', (context, args) => {
    if (drawnTexts.get(context.canvas)?.text && isFillOpaque(context)) recordErasure(context, args);
  });
  observeMethod<Context>(prototype, 'save', (context) => {
    const stack = getClipStack(context);
    stack.push(stack.at(-1) === true);
  });
  observeMethod<Context>(prototype, 'restore', (context) => {
    if (getClipStack(context).length > 1) getClipStack(context).pop();
  });
  observeMethod<Context>(prototype, 'clip', (context) => getClipStack(context).splice(-1, 1, true));
}

export function trackCanvasText(): void {
  trackContext(CanvasRenderingContext2D.prototype);
  trackContext(OffscreenCanvasRenderingContext2D.prototype);
  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext])
    for (const name of ['texImage2D', 'texSubImage2D'])
      observeMethod<Context>(prototype, name, ({ canvas }, args) => copyText(args.at(-1), canvas));

  // The hook does not run in a worker, so a transferred canvas is unknown unless this thread draws on it.
  observeMethod<object>(HTMLCanvasElement.prototype, 'transferControlToOffscreen', (canvas, _, offscreenCanvas) => {
    drawnTexts.set(offscreenCanvas as object, Object.assign(getDrawnText(canvas), { isUnknown: true }));
  });
  observeMethod<object>(OffscreenCanvas.prototype, 'getContext', (canvas) => {
    const drawn = drawnTexts.get(canvas);
    if (drawn && !drawn.text) drawn.isUnknown = false;
  });
  observeMethod(OffscreenCanvas.prototype, 'transferToImageBitmap', (canvas, _, bitmap) =>
    copyText(canvas, bitmap as object),
  );
  observeMethod<Context>(ImageBitmapRenderingContext.prototype, 'transferFromImageBitmap', ({ canvas }, [bitmap]) =>
    copyText(bitmap, canvas),
  );
  observeMethod(window, 'createImageBitmap', (_, [source], promise) => {
    if (drawnTexts.has(source as object))
      (promise as Promise<object>).then(
        (bitmap) => copyText(source, bitmap),
        () => undefined,
      );
  });

  observeMethod(HTMLCanvasElement.prototype, 'toDataURL', (canvas, _, url) => recordExport(canvas, url));
  observeMethod(URL, 'createObjectURL', (_, [blob], url) => recordExport(blob, url));
  wrapMethod(HTMLCanvasElement.prototype, 'toBlob', (native, canvas, [callback, ...options]) => {
    const text = drawnTexts.get(canvas as object)?.text;
    if (!text || typeof callback !== 'function') return apply(native, canvas, [callback, ...options]);
    const handleBlob = (blob: Blob | null): void => {
      if (blob) appendText(blob, text);
      callback(blob);
    };
    return apply(native, canvas, [handleBlob, ...options]);
  });
  addSignalListener(Signal.readCanvas, (event) => {
    const text = event instanceof CustomEvent ? exportedTexts.get(event.detail) : undefined;
    if (text) dispatchSignal(Signal.canvasText, signalTarget, text);
  });
}
