-- A booking is a message's effect. There is no key, so a message that is handled twice leaves two rows.
CREATE TABLE bookings (order_id integer, delivery text, cents integer, note text);
CREATE TABLE stock_moves (order_id integer, quantity integer, note text);

-- The note comes from the catalog, and names the fault of this delivery.
CREATE FUNCTION fail_statement() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.note = 'deadlock at the ' || TG_ARGV[0] || ' write' THEN
    RAISE EXCEPTION 'deadlock detected' USING ERRCODE = 'deadlock_detected';
  ELSIF NEW.note = 'statement timeout at the ' || TG_ARGV[0] || ' write' THEN
    PERFORM pg_sleep(60);
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER fail BEFORE INSERT ON bookings FOR EACH ROW EXECUTE FUNCTION fail_statement('first');
CREATE TRIGGER fail BEFORE INSERT ON stock_moves FOR EACH ROW EXECUTE FUNCTION fail_statement('second');

-- This runs during COMMIT. The notice tells the lab's proxy to close the connection before the answer.
CREATE FUNCTION fail_commit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE NOTICE 'close this connection';
  IF NEW.note = 'connection lost before the commit' THEN
    RAISE EXCEPTION 'the commit did not happen';
  END IF;
  RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER fail_commit AFTER INSERT ON bookings INITIALLY DEFERRED
  FOR EACH ROW WHEN (NEW.note LIKE 'connection lost %') EXECUTE FUNCTION fail_commit();
