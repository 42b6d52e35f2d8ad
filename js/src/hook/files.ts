// During an upload, answers `showOpenFilePicker`, which CDP can only cancel, and reports whether dropped files are read.
import { Signal, dispatchSignal, signalTarget } from '../signals';
import { addSignalListener, apply, wrapMethod } from './patching';

/** A script cannot create a handle for a `File`, so this one has only the methods for reading. */
function createFileHandle(file: File): unknown {
  const getPermission = (options?: { mode?: string }) =>
    Promise.resolve(options?.mode === 'readwrite' ? 'denied' : 'granted');
  const handle = {
    kind: 'file',
    name: file.name,
    getFile: () => Promise.resolve(file),
    isSameEntry: (other: unknown): Promise<boolean> => Promise.resolve(other === handle),
    queryPermission: getPermission,
    requestPermission: getPermission,
  };
  return Object.setPrototypeOf(handle, FileSystemFileHandle.prototype);
}

function reportFileAccess({ dataTransfer }: DragEvent): void {
  for (const name of dataTransfer ? ['files', 'items'] : []) {
    Object.defineProperty(dataTransfer, name, {
      configurable: true,
      get() {
        dispatchSignal(Signal.droppedFilesRead);
        return Reflect.get(DataTransfer.prototype, name, dataTransfer);
      },
    });
  }
}

export function trackFileRequests(): void {
  wrapMethod(window, 'showOpenFilePicker', (native, self, args) => {
    const allowsMultiple = Boolean((args[0] as { multiple?: unknown } | undefined)?.multiple);
    if (!dispatchSignal(Signal.filePickerOpened, signalTarget, String(allowsMultiple)))
      return apply(native, self, args);
    return new Promise((resolve, reject) => {
      const handleFiles = (event: Event): void => {
        const files = [...((event as DragEvent).dataTransfer?.files ?? [])];
        if (files.length > 0) resolve(files.map(createFileHandle));
        else reject(new DOMException('The user aborted a request.', 'AbortError'));
      };
      signalTarget.addEventListener(Signal.filesPicked, handleFiles, { once: true });
    });
  });
  addSignalListener(Signal.dropExpected, () =>
    addEventListener('drop', reportFileAccess, { capture: true, once: true }),
  );
}
