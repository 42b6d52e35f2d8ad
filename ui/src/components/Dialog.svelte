<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    width?: number;
    onclose: () => void;
    children: Snippet;
    /** The first button receives focus, so it must be the non-destructive one. */
    buttons: Snippet;
  }

  const { title, width = 440, onclose, children, buttons }: Props = $props();

  // Restores focus on cleanup, because the browser does not when a dialog is removed without `close()`.
  function showModal(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    return () => opener instanceof HTMLElement && opener.focus();
  }
</script>

<dialog aria-label={title} style:width="{width}px" {onclose} {@attach showModal}>
  <h2>{title}</h2>
  <div class="scroll stack loose">{@render children()}</div>
  <div class="row buttons">{@render buttons()}</div>
</dialog>

<style>
  dialog {
    display: flex;
    flex-direction: column;
    gap: 14px;
    margin: auto;
    padding: 20px;
    border: 1px solid var(--border-strong);
    border-radius: 10px;
    background: var(--panel);
    box-shadow: var(--shadow);
    color: inherit;
  }
  dialog::backdrop {
    background: rgb(10 13 20 / 45%);
  }
  h2 {
    font-size: 15px;
  }
  .buttons {
    justify-content: flex-end;
  }
</style>
