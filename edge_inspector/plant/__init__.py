"""The feed to the plant: MQTT and Prometheus."""
