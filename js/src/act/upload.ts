// The in-page side of an upload: `showOpenFilePicker`, drop zones, and files for a browser on another machine.
import { type ControlHandle, type FileContent, type UploadState } from '../bindings';
import { getCenter } from '../geometry';
import { findElement } from '../read/locate';
import { Signal, dispatchSignal, signalTarget } from '../signals';
import { applyFieldChange } from './fields';
import { waitForTasks } from './pacing';

/** Removes the listeners of an upload that was stopped. */
const UPLOAD_TIMEOUT_MS = 120_000;

let listeners: AbortController | undefined;
let picker: UploadState['picker'] = null;
let lastDragOver: Event | undefined;
let wereFilesRead = false;

function createTransfer(files: FileContent[]): DataTransfer {
  const transfer = new DataTransfer();
  for (const { name, mimeType, base64 } of files)
    transfer.items.add(
      new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, { type: mimeType }),
    );
  return transfer;
}

export function beginUpload(): void {
  endUpload();
  listeners = new AbortController();
  const options = {
    capture: true,
    signal: AbortSignal.any([listeners.signal, AbortSignal.timeout(UPLOAD_TIMEOUT_MS)]),
  };
  const handlePicker = (event: Event): void => {
    event.preventDefault();
    picker = (event as CustomEvent<string>).detail === 'true' ? 'multiple' : 'single';
  };
  signalTarget.addEventListener(Signal.filePickerOpened, handlePicker, options);
  signalTarget.addEventListener(Signal.droppedFilesRead, () => (wereFilesRead = true), options);
  addEventListener('dragover', (event) => (lastDragOver = event), options);
  // The browser opens a file whose drop is not cancelled.
  addEventListener('drop', (event) => event.preventDefault(), { signal: options.signal });
}

/** Cancels a picker that has not received files. */
export function endUpload(): void {
  if (picker) resolveFilePicker([]);
  listeners?.abort();
  [lastDragOver, wereFilesRead] = [undefined, false];
}

/** Waits for one frame, in which the page handles the last input. */
export async function readUploadState(): Promise<UploadState> {
  await waitForTasks(0, 0);
  const acceptsDrop = lastDragOver?.defaultPrevented ?? false;
  if (acceptsDrop && !wereFilesRead) dispatchSignal(Signal.dropExpected);
  return { picker, acceptsDrop, wereFilesRead };
}

export function resolveFilePicker(files: FileContent[]): void {
  picker = null;
  signalTarget.dispatchEvent(new DragEvent(Signal.filesPicked, { dataTransfer: createTransfer(files) }));
}

export function attachFiles(input: HTMLInputElement, files: FileContent[]): void {
  applyFieldChange(input, () => (input.files = createTransfer(files).files));
}

/** Dispatches an untrusted drag event, because a trusted one needs a path on the browser's machine. */
export function dispatchFileDrag(handle: ControlHandle, type: string, files: FileContent[]): void {
  const element = findElement(handle);
  if (!element) return;
  const { x: clientX, y: clientY } = getCenter(element.getBoundingClientRect());
  const init = {
    dataTransfer: createTransfer(files),
    clientX,
    clientY,
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  element.dispatchEvent(new DragEvent(type, init));
}
