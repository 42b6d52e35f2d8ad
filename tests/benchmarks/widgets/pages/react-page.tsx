import { type ComponentType, useState } from 'react';
import { createRoot } from 'react-dom/client';

import { root, selectWidget, setState } from './page.ts';

/** Like `useState`, and the value that React rendered is the page's state. */
export function usePageState<T>(initialValue: T) {
  const pair = useState(initialValue);
  setState(pair[0]);
  return pair;
}

export function renderWidget(widgets: Record<string, ComponentType>) {
  const Widget = selectWidget(widgets);
  createRoot(root).render(<Widget />);
}
