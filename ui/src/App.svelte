<script lang="ts">
  import Overlays from './layout/Overlays.svelte';
  import Sidebar from './layout/Sidebar.svelte';
  import ApprovalsPage from './pages/ApprovalsPage.svelte';
  import ComparePage from './pages/ComparePage.svelte';
  import HistoryPage from './pages/HistoryPage.svelte';
  import RunPage from './pages/RunPage.svelte';
  import SettingsPage from './settings/SettingsPage.svelte';
  import { app } from './state/app.svelte';
  import { handleShortcut } from './state/shortcuts';
  import { view } from './state/view.svelte';
  import VideoEditor from './video/VideoEditor.svelte';

  $effect(() => {
    document.documentElement.dataset.theme = view.dark ? 'dark' : 'light';
  });

  // Suppress the web view's context menu, whose Reload would discard the open runs. Text keeps it for copy and paste.
  function oncontextmenu(event: MouseEvent) {
    const isTextTarget = (event.target as Element).matches('input, textarea') || !getSelection()?.isCollapsed;
    if (!isTextTarget) event.preventDefault();
  }
</script>

<svelte:window onkeydown={handleShortcut} {oncontextmenu} />

<div class="window">
  <Sidebar />
  <main>
    {#if view.page === 'history'}
      <HistoryPage />
    {:else if view.page === 'approvals'}
      <ApprovalsPage />
    {:else if view.page === 'compare'}
      <ComparePage />
    {:else if view.page === 'settings'}
      <SettingsPage />
    {:else if view.page === 'video' && app.run}
      <VideoEditor run={app.run} />
    {:else}
      <RunPage />
    {/if}
  </main>
</div>
<Overlays />

<style>
  .window {
    display: grid;
    grid-template: 100% / clamp(196px, 16vw, 250px) 1fr;
    height: 100%;
  }
  main {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }
</style>
