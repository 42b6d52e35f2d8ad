<script lang="ts">
  import type { IconNode } from 'lucide';
  import type { Snippet } from 'svelte';

  import { view } from '../state/view.svelte';
  import Button from './Button.svelte';
  import { commitFocusedField } from './commit-field';

  interface Props {
    label: string;
    icon: IconNode;
    iconOnly?: boolean;
    /** Shows a dot to indicate that an option in the popover is enabled. */
    hasIndicator?: boolean;
    disabled?: boolean;
    width?: number;
    children: Snippet;
  }

  const {
    label,
    icon,
    iconOnly = false,
    hasIndicator = false,
    disabled = false,
    width = 320,
    children,
  }: Props = $props();
  const open = $derived(view.popover === label && !disabled);
  let anchor: HTMLElement;

  // Close when disabled. Otherwise the popover would reopen and take focus when it is enabled again.
  $effect(() => {
    if (disabled && view.popover === label) view.popover = undefined;
  });

  function closeFromOutside({ target, type }: Event) {
    if (!open || anchor.contains(target as Node)) return;
    if (type === 'pointerdown') commitFocusedField();
    view.popover = undefined;
  }

  function closeOnEscape({ key }: KeyboardEvent) {
    if (!open || key !== 'Escape') return;
    view.popover = undefined;
    anchor.querySelector('button')?.focus();
  }
</script>

<svelte:window onpointerdown={closeFromOutside} onfocusin={closeFromOutside} onkeydown={closeOnEscape} />

<div class={['anchor', { 'has-indicator': hasIndicator }]} bind:this={anchor}>
  <Button
    {label}
    {icon}
    {iconOnly}
    {disabled}
    variant="quiet"
    title={label}
    aria-expanded={open}
    onclick={() => (view.popover = open ? undefined : label)}
  />
  {#if open}
    <div
      class="card stack panel"
      role="group"
      aria-label={label}
      style:width="{width}px"
      {@attach (panel) => panel.querySelector<HTMLElement>('input, textarea, button')?.focus()}
    >
      {@render children()}
    </div>
  {/if}
</div>

<style>
  .anchor {
    position: relative;
    display: flex;
    flex: none;
  }
  .has-indicator::after {
    content: '';
    position: absolute;
    top: 2px;
    right: 2px;
    width: 6px;
    height: 6px;
    border-radius: 50%;
    background: var(--accent);
  }
  .panel {
    position: absolute;
    z-index: 10;
    top: 34px;
    right: 0;
    gap: 12px;
    padding: 12px;
    border-color: var(--border-strong);
    box-shadow: var(--shadow);
  }
</style>
