// Cancels the browser's own dialogs, which block the page and which CDP cannot close.
import { apply, wrapMethod } from './patching';

export function cancelBrowserDialogs(): void {
  wrapMethod(window, 'print', () => {
    for (const type of ['beforeprint', 'afterprint']) dispatchEvent(new Event(type));
  });
  // In a headed browser, a user can answer a passkey request.
  if (!navigator.userAgent.includes('Headless') || !('CredentialsContainer' in window)) return;
  for (const method of ['get', 'create'])
    wrapMethod(CredentialsContainer.prototype, method, (native, self, args) => {
      const options = args[0] as CredentialRequestOptions | undefined;
      // A conditional request only adds suggestions to a field.
      if (!options?.publicKey || options.mediation === 'conditional') return apply(native, self, args);
      return Promise.reject(new DOMException('The passkey request was cancelled.', 'NotAllowedError'));
    });
}
