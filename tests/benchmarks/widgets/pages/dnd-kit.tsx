import {
  DndContext,
  type DragEndEvent,
  PointerSensor,
  type PointerSensorOptions,
  useDraggable,
  useDroppable,
  useSensor,
  useSensors,
} from '@dnd-kit/core';
import { SortableContext, arrayMove, useSortable } from '@dnd-kit/sortable';
import { CSS } from '@dnd-kit/utilities';

import { renderWidget, usePageState } from './react-page.tsx';

const BOX_STYLE = { width: 200, padding: 20, border: '1px solid', background: 'white' };

function Card() {
  const { setNodeRef, listeners, attributes, transform } = useDraggable({ id: 'Card' });
  return (
    <div
      ref={setNodeRef}
      {...listeners}
      {...attributes}
      style={{ ...BOX_STYLE, transform: CSS.Translate.toString(transform) }}
    >
      Card
    </div>
  );
}

function Zone({ gap, isDisabled }: { gap: number; isDisabled: boolean }) {
  const { setNodeRef } = useDroppable({ id: 'Done', disabled: isDisabled });
  return (
    <div ref={setNodeRef} style={{ ...BOX_STYLE, marginTop: gap }}>
      Done
    </div>
  );
}

function Board({ gap = 150, isDisabled = false, options = {} as PointerSensorOptions }) {
  const sensors = useSensors(useSensor(PointerSensor, options));
  const [zone, setZone] = usePageState<unknown>(null);
  return (
    <DndContext sensors={sensors} onDragEnd={({ over }) => setZone(over?.id ?? null)}>
      {!zone && <Card />}
      <Zone gap={gap} isDisabled={isDisabled} />
    </DndContext>
  );
}

function Item({ id }: { id: string }) {
  const { setNodeRef, listeners, attributes, transform, transition } = useSortable({ id });
  return (
    <div
      ref={setNodeRef}
      {...listeners}
      {...attributes}
      style={{ ...BOX_STYLE, transform: CSS.Transform.toString(transform), transition }}
    >
      {id}
    </div>
  );
}

renderWidget({
  drop: () => <Board options={{ activationConstraint: { distance: 8 } }} />,
  hold: () => <Board options={{ activationConstraint: { delay: 250, tolerance: 5 } }} />,
  far: () => <Board gap={2000} />,
  disabled: () => <Board isDisabled />,
  sortable() {
    const [order, setOrder] = usePageState('Alpha,Beta,Gamma,Delta');
    const items = order.split(',');
    const moveItem = ({ active, over }: DragEndEvent) =>
      over && setOrder(arrayMove(items, items.indexOf(String(active.id)), items.indexOf(String(over.id))).join());
    return (
      <DndContext onDragEnd={moveItem}>
        <SortableContext items={items}>
          {items.map((id) => (
            <Item key={id} id={id} />
          ))}
        </SortableContext>
      </DndContext>
    );
  },
});
