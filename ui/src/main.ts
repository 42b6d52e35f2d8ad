import '@fontsource-variable/inter/wght.css';
import './styles/theme.css';
import './styles/base.css';
import './styles/controls.css';

import { mount } from 'svelte';

import App from './App.svelte';
import { connectToBackend } from './state/backend';
import { toasts } from './state/toasts.svelte';

// A failed command rejects with a user-facing message, so this handler reports every command error.
addEventListener('unhandledrejection', ({ reason }) =>
  toasts.show({ tone: 'error', text: reason instanceof Error ? reason.message : String(reason) }),
);
addEventListener('error', ({ error }) => error instanceof Error && toasts.show({ tone: 'error', text: error.message }));

mount(App, { target: document.body });
void connectToBackend();
