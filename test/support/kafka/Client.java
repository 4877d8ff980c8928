import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.quota.*;
import org.apache.kafka.common.resource.*;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own Java clients, for tests. Each line of input is a JSON command, and gets one line of
 * JSON as its answer. Bytes are strings with one character for each byte.
 */
public class Client {
  static final ObjectMapper JSON = new ObjectMapper();
  static final Map<JsonNode, Producer<byte[], byte[]>> producers = new HashMap<>();
  static Map<String, String> cluster;
  static Admin admin;

  public static void main(String[] args) throws Exception {
    cluster = Map.of("bootstrap.servers", args[0]);
    admin = Admin.create(settings(JSON.createObjectNode()));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      var answer = new HashMap<String, Object>();
      try {
        answer.put("result", run(JSON.readTree(line)));
      } catch (Exception error) {
        answer.put("error", error.toString());
      }
      System.out.write(JSON.writeValueAsBytes(answer));
      System.out.println();
    }
    System.exit(0);
  }

  static Object run(JsonNode command) throws Exception {
    String topic = command.path("topic").asText();
    String user = command.path("user").asText();
    switch (command.get("do").asText()) {
      case "create" -> {
        var created = new NewTopic(topic, command.get("partitions").asInt(), (short) 1);
        admin.createTopics(List.of(created.configs(texts(command.get("config"))))).all().get();
      }
      case "delete" -> admin.deleteTopics(List.of(topic)).all().get();
      case "expire" -> {
        var before = RecordsToDelete.beforeOffset(command.get("before").asLong());
        admin.deleteRecords(Map.of(new TopicPartition(topic, 0), before)).all().get();
      }
      case "send" -> {
        return send(producer(command), topic, command.get("records"));
      }
      case "begin" -> producer(command).beginTransaction();
      case "commit" -> producer(command).commitTransaction();
      case "abort" -> producer(command).abortTransaction();
      case "read" -> {
        return read(topic);
      }
      case "groups" -> {
        return admin.listGroups().all().get().stream().map(GroupListing::groupId).toList();
      }
      case "password" -> {
        var mechanism = ScramMechanism.fromMechanismName(command.get("mechanism").asText());
        var info = new ScramCredentialInfo(mechanism, 4096);
        var change = new UserScramCredentialUpsertion(user, info, command.get("password").asText());
        admin.alterUserScramCredentials(List.of(change)).all().get();
      }
      case "allow" -> {
        var operation = AclOperation.fromString(command.get("operation").asText());
        var entry = new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW);
        var resource = new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL);
        admin.createAcls(List.of(new AclBinding(resource, entry))).all().get();
      }
      case "throttle" -> {
        var rate = command.get("bytesPerSecond").asDouble();
        var limit = List.of(new ClientQuotaAlteration.Op("consumer_byte_rate", rate));
        var entity = new ClientQuotaEntity(Map.of(ClientQuotaEntity.USER, user));
        admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, limit))).all().get();
      }
      default -> throw new IllegalArgumentException(command.toString());
    }
    return null;
  }

  /** Commands with the same settings share a producer, and so its transaction. */
  static Producer<byte[], byte[]> producer(JsonNode command) {
    return producers.computeIfAbsent(
        command.get("producer"),
        own -> {
          var bytes = new ByteArraySerializer();
          var producer = new KafkaProducer<>(settings(own), bytes, bytes);
          if (own.has("transactional.id")) producer.initTransactions();
          return producer;
        });
  }

  /** Returns the partition of each record. */
  static List<Integer> send(Producer<byte[], byte[]> producer, String topic, JsonNode records)
      throws Exception {
    var receipts = new ArrayList<Future<RecordMetadata>>();
    for (JsonNode each : records) {
      Integer partition = each.has("partition") ? each.get("partition").asInt() : null;
      Long timestamp = each.has("timestamp") ? each.get("timestamp").asLong() : null;
      var record =
          new ProducerRecord<>(
              topic, partition, timestamp, bytes(each.path("key")), bytes(each.path("value")));
      for (JsonNode header : each.path("headers"))
        record.headers().add(header.get(0).asText(), bytes(header.get(1)));
      receipts.add(producer.send(record));
    }
    producer.flush();
    var partitions = new ArrayList<Integer>();
    for (var receipt : receipts) partitions.add(receipt.get().partition());
    return partitions;
  }

  static List<Object> read(String topic) {
    var own = JSON.createObjectNode().put("isolation.level", "read_committed");
    var settings = settings(own.put("fetch.max.wait.ms", 10));
    var bytes = new ByteArrayDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
      var partitions =
          consumer.partitionsFor(topic).stream()
              .map(each -> new TopicPartition(topic, each.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = consumer.endOffsets(partitions);
      var found = new ArrayList<Object>();
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each)))
        for (var record : consumer.poll(Duration.ofMillis(20))) found.add(describe(record));
      return found;
    }
  }

  static Map<String, Object> describe(ConsumerRecord<byte[], byte[]> record) {
    var headers = new ArrayList<List<String>>();
    for (var header : record.headers())
      headers.add(Arrays.asList(header.key(), text(header.value())));
    var fields = new HashMap<String, Object>();
    fields.put("partition", record.partition());
    fields.put("offset", record.offset());
    fields.put("timestamp", record.timestamp());
    fields.put("key", text(record.key()));
    fields.put("value", text(record.value()));
    fields.put("headers", headers);
    return fields;
  }

  static Map<String, Object> settings(JsonNode own) {
    var all = new HashMap<String, Object>(cluster);
    all.putAll(texts(own));
    return all;
  }

  static Map<String, String> texts(JsonNode object) {
    var texts = new HashMap<String, String>();
    for (var field : object.properties()) texts.put(field.getKey(), field.getValue().asText());
    return texts;
  }

  static byte[] bytes(JsonNode text) {
    return text.isTextual() ? text.asText().getBytes(StandardCharsets.ISO_8859_1) : null;
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
