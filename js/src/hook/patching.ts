// Replaces native methods in the main world, and restores them on `Signal.detach`.
import { Signal, signalTarget } from '../signals';

type NativeFunction = (...args: unknown[]) => unknown;

export const { apply } = Reflect;
export const { addEventListener: nativeAddEventListener, dispatchEvent: nativeDispatchEvent } = EventTarget.prototype;
export const nativeQueueMicrotask = queueMicrotask.bind(window);
export const now = performance.now.bind(performance);
export const cleanupCallbacks: (() => void)[] = [];

export function wrapMethod(
  owner: object,
  name: string,
  interceptor: (native: NativeFunction, self: unknown, args: unknown[]) => unknown,
): void {
  const methods = owner as Record<string, NativeFunction>;
  const native = methods[name];
  if (!native) return;
  let isInstalled = true;
  const wrapped = new Proxy(native, {
    apply: (_, self, args) => (isInstalled ? interceptor : apply)(native, self, args),
  });
  const isOwn = Object.hasOwn(owner, name);
  methods[name] = wrapped;
  cleanupCallbacks.push(() => {
    isInstalled = false;
    if (methods[name] !== wrapped) return;
    if (isOwn) methods[name] = native;
    else Reflect.deleteProperty(owner, name);
  });
}

/** Calls `onConstruct` with each new instance of the global class `name`. */
export function wrapConstructor(name: string, onConstruct: (instance: object) => void): void {
  const native = Reflect.get(window, name) as new (...args: unknown[]) => object;
  const wrapped: typeof native = new Proxy(native, {
    construct: (_, args, newTarget) => {
      const instance = Reflect.construct(native, args, newTarget === wrapped ? native : newTarget) as object;
      onConstruct(instance);
      return instance;
    },
  });
  const install = (constructor: typeof native): void => {
    Reflect.set(window, name, constructor);
    Reflect.set(native.prototype as object, 'constructor', constructor);
  };
  install(wrapped);
  cleanupCallbacks.push(() => Reflect.get(window, name) === wrapped && install(native));
}

export const acknowledgeSignal = (event: Event): void => event.preventDefault();

export function addSignalListener(signal: string, listener: (event: Event) => void): void {
  signalTarget.addEventListener(signal, listener);
  cleanupCallbacks.push(() => signalTarget.removeEventListener(signal, listener));
}

addSignalListener(Signal.detach, () =>
  cleanupCallbacks
    .splice(0)
    .reverse()
    .forEach((cleanUp) => cleanUp()),
);
