// Reports clicks on links with a `download` attribute, which the browser announces only when the server responds. If
// the browser has no shared file system, the file is fetched in the page and reported instead.
import { type DownloadReport } from '../bindings';

/** The binding that Rust adds to this world. */
declare const reportDownload: (payload: string) => void;

interface NavigateEvent extends Event {
  downloadRequest: string | null;
  destination: { url: string };
  signal: AbortSignal;
}

/** A `data:` URL contains the whole file. */
const MAX_URL_PREFIX_LENGTH = 500;

const navigation = (window as unknown as { navigation: EventTarget }).navigation;
let shouldFetchInPage = false;

const sendReport = (report: DownloadReport): void => reportDownload(JSON.stringify(report));

async function fetchFile(url: string, suggestedName: string): Promise<DownloadReport> {
  let name = suggestedName;
  try {
    if (/^https?:/.test(url)) name ||= decodeURIComponent(new URL(url).pathname.split('/').pop() ?? '');
    const response = await fetch(url);
    if (!response.ok) return { state: 'failed', name, cause: `HTTP ${response.status}` };
    const contentDisposition = response.headers.get('content-disposition') ?? '';
    const reader = new FileReader();
    reader.readAsDataURL(await response.blob());
    await new Promise((resolve) => (reader.onloadend = resolve));
    const base64 = String(reader.result).split(',').pop() ?? '';
    return { state: 'fetched', name, contentDisposition, base64 };
  } catch (error) {
    return { state: 'failed', name, cause: String(error) };
  }
}

function handleNavigate(event: Event): void {
  const { downloadRequest, destination, signal } = event as NavigateEvent;
  if (downloadRequest === null) return;
  sendReport({ state: 'requested', urlPrefix: destination.url.replace(/#.*/s, '').slice(0, MAX_URL_PREFIX_LENGTH) });
  if (shouldFetchInPage) {
    event.preventDefault();
    void fetchFile(destination.url, downloadRequest).then(sendReport);
  } else signal.addEventListener('abort', () => event.defaultPrevented && sendReport({ state: 'cancelled' }));
}

export function observeDownloads(fetchInPage: boolean): void {
  shouldFetchInPage = fetchInPage;
  navigation.addEventListener('navigate', handleNavigate);
}

export const stopObservingDownloads = (): void => navigation.removeEventListener('navigate', handleNavigate);
