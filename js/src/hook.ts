// The only script injected into the main world. It reports what an isolated world cannot observe.
import { cancelBrowserDialogs } from './hook/browser-dialogs';
import { trackCanvasText } from './hook/canvas';
import { trackTasks } from './hook/causes';
import { trackDelayedAnimations, trackListeners, trackShadowRoots, trackStyleSheets } from './hook/elements';
import { trackFileRequests } from './hook/files';
import { trackInputListeners } from './hook/listeners';
import { trackReplies } from './hook/replies';
import { trackRequests } from './hook/requests';
import { holdFrames, trackBeacons } from './hook/writes';

// First, so that `trackReplies` sees a frame when the page sends it, and not when the gate releases it.
holdFrames();
trackTasks();
trackRequests();
trackReplies();
trackBeacons();
trackListeners();
trackInputListeners();
trackFileRequests();
trackShadowRoots();
cancelBrowserDialogs();
trackStyleSheets();
trackDelayedAnimations();
trackCanvasText();
