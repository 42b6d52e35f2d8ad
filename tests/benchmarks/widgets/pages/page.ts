export const root = document.getElementById('root')!;

export const TOWNS = Array.from({ length: 60 }, (_, index) => `Town ${index}`);

export const setState = (state: unknown) => void Object.assign(window, { state });

/** Returns the entry of `widgets` that the page asks for. */
export const selectWidget = <T>(widgets: Record<string, T>): T => widgets[root.dataset.widget!];
